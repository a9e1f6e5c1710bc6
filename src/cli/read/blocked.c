/* rubato blocked: says which code, lock, file or socket the other threads waited for. */
#include "views/blocked.h"
#include "cli/read/blocked_browser.h"
#include "cli/read/operand.h"

#include <unistd.h>

enum {
    JSON_KEY = 256,
    FOLDED_KEY,
    VERDICT_KEY,
    BROWSE_KEY = 'i',
};

struct request {
    const char *directory;
    int form; /* its option's key; 0 for text */
    bool everything, full;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == JSON_KEY || key == FOLDED_KEY || key == VERDICT_KEY || key == BROWSE_KEY) {
        if (request->form && request->form != key)
            argp_error(state, "give just one of --json, --folded and --interactive");
        request->form = key;
    } else if (key == 'a') {
        request->everything = true;
    } else if (key == 'f') {
        request->full = true;
    } else if (key == ARGP_KEY_ARG) {
        operand_take(&request->directory, argument, state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"all", 'a', NULL, 0, "List every critical stack, lock and thread, not only the largest"},
    {"full", 'f', NULL, 0, "Keep library frames and template arguments in stacks"},
    {"interactive", BROWSE_KEY, NULL, 0, "Browse them in the terminal"},
    {"json", JSON_KEY, NULL, 0, "Print JSON"},
    {"folded", FOLDED_KEY, NULL, 0, "Print folded stacks in microseconds, for flame graph tools"},
    {"verdict", VERDICT_KEY, NULL, OPTION_HIDDEN},
    {0},
};

static const struct argp PARSER = {
    OPTIONS, parse_option, "[DIR]",
    "Finds what serialises a program: the code that ran, and the files and sockets that were "
    "waited for, while most threads were waiting.\v"
    "Example:\n"
    "  rubato run --blocked -- ./app\n"
    "  rubato blocked"};

static void write_verdict(struct words *words, const struct blocked *blocked)
{
    const struct bottleneck *worst = blocked->bottlenecks.items;
    const char *directory = words_shell(words, words->study->directory);
    if (blocked->notable)
        command_message("%s of the run: %s. See `rubato blocked %s`.",
                        words_percent(words, worst->share), blocked_headline(words, worst),
                        directory);
    else
        command_message("%s See `rubato blocked %s`.", blocked_verdict(words, blocked), directory);
}

static int show(const struct request *request, struct words *words, const struct blocked *blocked)
{
    struct sheet sheet =
        sheet_for(words, (struct text_options){operand_colours(), request->everything}, stdout);
    if (request->form == JSON_KEY)
        json_print(blocked_json(words, blocked, request->everything), stdout);
    else if (request->form == FOLDED_KEY)
        blocked_folded(words, blocked, request->full, stdout);
    else if (request->form == VERDICT_KEY)
        write_verdict(words, blocked);
    else if (request->form != BROWSE_KEY)
        blocked_text(&sheet, blocked, request->full);
    else if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
             !blocked_browse(words->study, blocked, request->full))
        return command_message(
            "--interactive needs a terminal of a known kind; leave it out for text");
    return EXIT_SUCCESS;
}

int command_blocked(int argc, char **argv)
{
    struct request request = {0};
    operand_parse(&PARSER, argc, argv, &request, &request.directory);
    struct study *study = operand_open(request.directory);
    if (!study)
        return EXIT_FAILURE;
    struct error error;
    struct words words = {study};
    struct blocked *blocked = blocked_open(study, &error);
    int status = blocked ? show(&request, &words, blocked) : EXIT_FAILURE;
    if (!blocked && request.form != VERDICT_KEY) /* `run` has said why there is nothing */
        command_message("%s", error.message);
    words_free(&words);
    blocked_close(blocked);
    study_close(study);
    return status;
}
