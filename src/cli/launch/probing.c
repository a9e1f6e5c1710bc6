#include "cli/launch/probing.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "machine/event_name.h"
#include "machine/variables.h"

enum {
    FUNCTION_KEY = 0x700,
    REGION_EVENTS_KEY,
};

static void refuse(struct argp_state *state, const struct error *error)
{
    argp_error(state, "%s", text_printable(error->message));
}

/* The command line replaces what the environment asks for. */
static void add_function(const char *text, struct argp_state *state)
{
    static size_t count;
    struct function_request request;
    struct error error;
    if (!function_request_parse(text, strlen(text), &request, &error))
        refuse(state, &error);
    if (count == MOST_REQUESTS)
        argp_error(state, "give --function at most %d times; a glob can name more", MOST_REQUESTS);
    char *list =
        count++ ? memory_format("%s;%s", getenv(FUNCTION_VARIABLE), text) : memory_copy_text(text);
    setenv(FUNCTION_VARIABLE, list, true);
    free(list);
}

static void add_region_events(const char *text, struct argp_state *state)
{
    static char names[REQUEST_SIZE];
    if (!event_names_change(names, text, false) || !names[0])
        argp_error(state, "--region-events takes 1 to %d events, with commas", MOST_ZONE_EVENTS);
    setenv(REGION_EVENTS_VARIABLE, names, true);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the type */
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key == FUNCTION_KEY)
        add_function(argument, state);
    else if (key == REGION_EVENTS_KEY)
        add_region_events(argument, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"function", FUNCTION_KEY, "NAME[=EVENT,...]", 0,
     "Count and time the functions that match NAME, a glob; may be repeated (" FUNCTION_VARIABLE
     ")"},
    {"region-events", REGION_EVENTS_KEY, "EVENT,...", 0,
     "Count these in every region that the program marks (" REGION_EVENTS_VARIABLE ")"},
    {0},
};

const struct argp PROBING_PARSER = {OPTIONS, parse_option};

bool probing_knows_events(const char *names, struct error *error)
{
    struct named_event event;
    for (bool known = true; *names; names += *names == ',') {
        size_t length = event_name_length(names);
        char *name = memory_format("%.*s", (int)length, names);
        known = event_resolve(name, &event, error);
        free(name);
        if (!known)
            return false;
        names += length;
    }
    return true;
}

void probing_forewarn(void)
{
    struct error error;
    const char *list = variable_text(FUNCTION_VARIABLE);
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        struct function_request request;
        if ((length = function_request_length(list)) > strspn(list, " \t\r") &&
            (!function_request_parse(list, length, &request, &error) ||
             !probing_knows_events(request.events, &error)))
            command_message("%s", error.message);
    }
    const char *names = variable_text(REGION_EVENTS_VARIABLE);
    if (names && !probing_knows_events(names, &error))
        command_message("%s", error.message);
}
