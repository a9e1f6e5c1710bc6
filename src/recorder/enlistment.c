#include "recorder/enlistment.h"

#include "machine/observer_link.h"
#include "machine/variables.h"
#include "recorder/aside.h"
#include "recorder/destination.h"
#include "recorder/errand.h"
#include "recorder/identity.h"
#include "recorder/recorder.h"

#include <errno.h>
#include <unistd.h>

static const char *recording;

static void start_observer(const char *directory)
{
    errand_prepare();
    errand_run("observe", (const char *[]){"rubato", "observe", directory, NULL}, NULL);
}

/* Or else a `rubato blocked` that follows at once would miss the end of the run. */
static void end_process(int status, void *unused)
{
    (void)status, (void)unused;
    if (!recorder_is_on() || !identity_is_this_process())
        return;
    struct observer_answer answer;
    if (!observer_flush(recording, &answer))
        identity_complain(answer.refusal);
}

static pid_t enlist(void)
{
    struct error error;
    recording = destination_open(&error);
    if (!recording) /* the first write says why */
        return 0;
    struct observer_answer answer;
    int connection = observer_call(recording, (struct observer_request){OBSERVER_FOLLOW, getpid()},
                                   start_observer, &answer);
    if (connection < 0) {
        error_set(&error, "running without " BLOCKED_VARIABLE ": %s", answer.refusal);
        identity_complain(identity_only_starts_others() ? NULL : error.message);
        return 0;
    }
    close(connection);
    on_exit(end_process, NULL);
    return answer.observer;
}

pid_t enlistment_begin(const char **directory)
{
    /* A configuration file is read only as the recorder starts. */
    bool may_ask = variable_text(BLOCKED_VARIABLE) || variable_text(CONFIG_VARIABLE);
    if (!may_ask || variable_text(RUN_VARIABLE) || !recorder_adopt_thread(0) ||
        !variable_is_on(BLOCKED_VARIABLE))
        return 0;
    int saved = errno;
    struct aside aside = step_aside();
    pid_t observer = enlist();
    step_back(aside);
    errno = saved;
    *directory = recording;
    return observer;
}
