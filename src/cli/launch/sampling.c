#include "cli/launch/sampling.h"

#include "base/array.h"
#include "base/memory.h"
#include "cli/command.h"
#include "machine/config.h"
#include "machine/event_set.h"
#include "machine/seats.h"
#include "machine/variables.h"

#include <strings.h>

enum {
    EVENT_KEY = 0x3100,
    CONFIG_KEY,
};

static struct {
    const char *path;
    char *events, *passed_over;
    struct config config;
    struct event_requests requests;
} sampling;

static void append(char **list, const char *separator, const char *item)
{
    char *longer = memory_format("%s%s%s", *list ? *list : "", *list ? separator : "", item);
    free(*list);
    *list = longer;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the type */
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key == CONFIG_KEY && sampling.path)
        argp_error(state, "give one --config");
    if (key == CONFIG_KEY)
        sampling.path = argument;
    else if (key == EVENT_KEY)
        append(&sampling.events, ",", argument);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"event", EVENT_KEY, "SPEC,...", 0,
     "Sample counters for `rubato plot`. SPEC is [Sn:][Cn:][F...:]NAME: on one socket, on one "
     "core, "
     "after every F5 tasks or every F2ms; default F10ms (" EVENT_VARIABLE ")"},
    {"config", CONFIG_KEY, "FILE", 0,
     "Take options from lines of `option = value`, or from PaRSEC's mca-params.conf "
     "(" CONFIG_VARIABLE ")"},
    {0},
};

const struct argp SAMPLING_PARSER = {OPTIONS, parse_option};

static bool names_variable(const char *option, const char *variable)
{
    const char *name = variable + strlen(VARIABLE_PREFIX);
    for (; *option && (*option == '-' ? *name == '_' : !strncasecmp(option, name, 1)); option++)
        name++;
    return !*option && !*name;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the parsers nest */
static bool has_option(const struct argp *parser, const char *variable)
{
    for (const struct argp_option *option = parser->options;
         option && (option->name || option->doc); option++)
        if (option->name && !(option->flags & OPTION_HIDDEN) &&
            names_variable(option->name, variable))
            return true;
    for (const struct argp_child *child = parser->children; child && child->argp; child++)
        if (has_option(child->argp, variable))
            return true;
    return false;
}

static void apply(const struct argp *parser, const struct setting *setting)
{
    const char *variable = setting->variable;
    if (!*variable)
        return;
    bool is_known = !strncasecmp(setting->key, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) ||
                    has_option(parser, variable);
    if (!is_known || !strcmp(variable, CONFIG_VARIABLE))
        append(&sampling.passed_over, ", ", setting->key);
    else if (!variable_text(variable))
        setenv(variable, setting->value, true);
}

static void refuse(const char *where, const struct error *error)
{
    command_message("%s%s", where, error->message);
    exit(EXIT_USAGE);
}

void sampling_settle(const struct argp *parser)
{
    struct error error;
    if (sampling.events)
        setenv(EVENT_VARIABLE, sampling.events, true);
    bool from_file = !sampling.events && !variable_text(EVENT_VARIABLE);
    const char *path = sampling.path ? sampling.path : variable_text(CONFIG_VARIABLE);
    if (path && !config_read(path, &sampling.config, &error))
        exit(command_message("%s", error.message));
    for (size_t i = 0; i < sampling.config.count; i++)
        apply(parser, &sampling.config.settings[i]);
    sampling.path = path ? memory_copy_text(path) : NULL;
    unsetenv(CONFIG_VARIABLE); /* other hosts need not see the file */

    const char *list = sampling.events ? sampling.events : variable_text(EVENT_VARIABLE);
    if (list && !event_requests_parse(list, &sampling.requests, &error))
        refuse(from_file ? memory_format("%s: ", sampling.path) : "", &error);
}

static void check_event(const struct seats *seats, const struct event_request *request)
{
    static struct named_event event;
    struct error error;
    if (!seats_check(seats, request, &error))
        command_message("event `%s`: %s", request->name, error.message);
    else if (!event_check(request->name, &event, &error))
        command_message("%s", error.message);
    else if (request->period && request->period < SHORTEST_PERIOD)
        command_message("event `%s` is sampled every %d us, which is the finest period",
                        request->name, (int)(SHORTEST_PERIOD / MICROSECOND));
}

/* The ranks may run on other hardware, so the job starts whatever this host says. */
void sampling_forewarn(void)
{
    static struct seats seats;
    if (sampling.passed_over)
        command_message("%s: passed over, as no option of `rubato run`: %s", sampling.path,
                        sampling.passed_over);
    if (sampling.requests.count)
        seats_read(&seats);
    for (size_t i = 0; i < sampling.requests.count; i++)
        check_event(&seats, &sampling.requests.items[i]);
}
