/* rubato run: records a program, from around its launcher or once for each rank under it. */
#include "base/memory.h"
#include "cli/command.h"
#include "cli/launch/child.h"
#include "cli/launch/energy.h"
#include "cli/launch/observing.h"
#include "cli/launch/output.h"
#include "cli/launch/preload.h"
#include "cli/launch/probing.h"
#include "cli/launch/program.h"
#include "cli/launch/remote.h"
#include "cli/launch/sampling.h"
#include "machine/ancestry.h"
#include "machine/clock.h"
#include "machine/launcher.h"
#include "machine/trace_request.h"
#include "machine/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STORE_KEY = 256,
    AGENT_KEY,
    GPU_KEY,
    TRACE_KEY,
    TRACE_TIME_KEY,
    TRACE_RANKS_KEY,
    TASKS_KEY,
};

struct run {
    const char *named, *store; /* from the command line */
    bool agent;
    char **words;
    char *path; /* of the program */
    char *prefix;
    struct output output;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the type */
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct run *run = state->input;
    if ((key == 'o' || key == STORE_KEY) && !*argument)
        argp_error(state, "the directory's name is empty");
    if (key == 'o')
        run->named = argument;
    else if (key == STORE_KEY)
        run->store = argument;
    else if (key == AGENT_KEY)
        run->agent = true;
    else if (key == TASKS_KEY)
        setenv(TASKS_VARIABLE, "1", true);
    else if (key == GPU_KEY)
        setenv(GPU_VARIABLE, "1", true);
    else if (key == TRACE_KEY)
        setenv(TRACE_VARIABLE, "1", true);
    else if (key == TRACE_TIME_KEY || key == TRACE_RANKS_KEY)
        setenv(key == TRACE_TIME_KEY ? TRACE_TIME_VARIABLE : TRACE_RANKS_VARIABLE,
               *argument ? argument : " ", true);
    else if (key == ARGP_KEY_ARG)
        argp_error(state, "put -- before the command");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option OPTIONS[] = {
    {"output", 'o', "DIR", 0,
     "Record into DIR, which must be new or empty (" OUTPUT_VARIABLE "; default: NAME-ID.rubato)"},
    {"store", STORE_KEY, "BASE", 0,
     "Without -o, record into BASE/USER/JOB-ID.rubato (" STORE_VARIABLE ")"},
    {"trace", TRACE_KEY, NULL, 0,
     "Keep every event, for queries, waits and exports (" TRACE_VARIABLE ")"},
    {"trace-time", TRACE_TIME_KEY, "FROM-TO", 0,
     "Trace only these seconds of the run (" TRACE_TIME_VARIABLE ")"},
    {"trace-ranks", TRACE_RANKS_KEY, "LIST", 0,
     "Trace only these ranks, as 0-3,8 (" TRACE_RANKS_VARIABLE ")"},
    {"tasks", TASKS_KEY, NULL, 0,
     "Keep the graph of tasks, for `rubato span` (" TASKS_VARIABLE ")"},
    {"gpu", GPU_KEY, NULL, 0, "Record CUDA calls, kernels and copies (" GPU_VARIABLE ")"},
    {AGENT_OPTION, AGENT_KEY, NULL, OPTION_HIDDEN},
    {0},
};

static const struct argp_child CHILDREN[] = {
    {&PROBING_PARSER}, {&SAMPLING_PARSER}, {&OBSERVING_PARSER}, {&ENERGY_PARSER}, {0}};

static const struct argp PARSER = {
    OPTIONS, parse_option, "-- COMMAND [ARGUMENT...]",
    "Records a program, and says on standard error whether it lost time. "
    "Exits as the program did.\v"
    "Examples:\n"
    "  rubato run -- mpirun -np 4 ./app\n"
    "  srun rubato run -o app.rubato -- ./app\n"
    "  rubato report",
    CHILDREN};

static int become_program(void *argument)
{
    const struct run *run = argument;
    struct ancestor self;
    if (ancestor_read(getpid(), &self)) {
        char choice[48];
        snprintf(choice, sizeof choice, "%d %" PRIx64, self.pid, ancestor_identity(&self));
        setenv(CHOSEN_VARIABLE, choice, true);
    }
    observing_enlist();
    /* Its dynamic linker would only complain about a 64-bit library. */
    if (program_kind(run->path) != PROGRAM_32_BIT)
        preload_recorder(run->prefix);
    return program_execute(run->path, run->words);
}

static int become_finisher(void *directory)
{
    static char rubato[] = "rubato", finish[] = "finish", quiet[] = "--quiet";
    char *words[] = {rubato, finish, directory, variable_is_on(STAT_VARIABLE) ? quiet : NULL, NULL};
    unsetenv("LD_PRELOAD");
    setenv(OFF_VARIABLE, "1", true);
    return program_execute(command_part(READER_PART), words);
}

static void finish(const struct output *output)
{
    int pid = child_start(become_finisher, output->directory);
    if (pid < 0)
        command_message("recorded %s, but cannot run " READER_PART " for the verdict: %m",
                        output->directory);
    else
        child_wait(pid);
}

/* The other end of a pipe sees the program close it only if we do not hold it too. */
static void release_streams(void)
{
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        dup2(nothing, STDOUT_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
}

static int supervise(struct run *run, const char *note)
{
    struct output *output = &run->output;
    struct error error;
    child_hold_signals();
    if (note)
        command_message("%s", note);
    sampling_forewarn();
    probing_forewarn();
    if (!output_begin(output, run->words, note, &error)) {
        output_discard(output);
        return command_message("%s", error.message);
    }
    energy_begin(output);
    int pid = child_start(become_program, run);
    if (pid < 0) {
        int failure = errno;
        output_discard(output);
        return program_refused(run->words[0], failure);
    }
    release_streams();
    int status = energy_wait(pid);

    /* A launcher that refused its command line must not use up the directory's name. */
    bool refused = launcher_is_program(run->path) && WIFEXITED(status) && WEXITSTATUS(status) != 0;
    if (refused && !note && output_discard(output)) {
        command_message("%s failed before any process was recorded", run->words[0]);
    } else {
        if (!output_end(output, status, &error))
            command_message("%s", error.message);
        energy_attach(output);
        finish(output);
        observing_finish(output->directory);
    }
    return child_imitate(status);
}

static void describe_run(const struct run *run)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRIx64, run->output.run);
    setenv(RUN_VARIABLE, id, true);
    setenv(OUTPUT_VARIABLE, run->output.directory, true);
    setenv(FINISHES_VARIABLE, "1", true);
    if (!run->output.is_rank)
        remote_send(run->prefix);
}

/* Also tells the ranks from when the seconds of a range count. */
static bool check_trace(void)
{
    struct trace_request request;
    struct error error;
    if (!trace_request_read(0, &request, &error))
        return !command_message("%s", error.message);
    if (variable_text(TRACE_TIME_VARIABLE)) {
        char now[24];
        snprintf(now, sizeof now, "%" PRIu64, clock_read(CLOCK_REALTIME));
        setenv(TRACE_ORIGIN_VARIABLE, now, !variable_text(RUN_VARIABLE));
    }
    return true;
}

static int record(struct run *run)
{
    struct error error;
    run->prefix = preload_prefix(&error);
    if (!run->prefix)
        return command_message("%s", error.message);
    bool asked = run->named || run->store;
    if (!asked && variable_text(RUN_VARIABLE) && variable_text(OUTPUT_VARIABLE))
        return program_refused(run->words[0], become_program(run)); /* part of an outer run */

    const char *named = asked ? run->named : variable_text(OUTPUT_VARIABLE);
    const char *store = asked ? run->store : variable_text(STORE_VARIABLE);
    if (!output_claim(&run->output, named, store, run->words[0], &error))
        return command_message("%s", error.message);
    describe_run(run);
    char *note = run->output.leads ? program_note(run->path, run->words) : NULL;
    int status = run->output.leads ? supervise(run, note)
                                   : program_refused(run->words[0], become_program(run));
    free(note);
    free(run->output.directory);
    return status;
}

int command_run(int argc, char **argv)
{
    struct run run = {0};
    run.words = command_parse(&PARSER, argc, argv, &run);
    if (observing_attaches())
        return observing_attach(run.named, run.store, run.words);
    if (!run.words || !run.words[0]) {
        command_message("no command to run; try `rubato run -- mpirun -np 4 ./app`");
        return EXIT_USAGE;
    }
    if (run.agent)
        return remote_arrive(run.words);
    sampling_settle(&PARSER);
    energy_settle();
    if (!check_trace())
        return EXIT_USAGE;
    run.path = program_find(run.words[0], NULL);
    if (!run.path)
        return program_refused(run.words[0], errno);
    int status = variable_is_on(OFF_VARIABLE)
                     ? program_refused(run.words[0], program_execute(run.path, run.words))
                     : record(&run);
    free(run.prefix);
    free(run.path);
    return status;
}
