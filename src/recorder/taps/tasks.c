/* The tap behind include/rubato/task.h, and what --tasks checks of the runtimes as it ends. */
#include "tasks.h"

#include "openmp_tool.h"
#include "runtimes.h"

#include "../../../include/rubato/task.h"
#include "base/text.h"

#include <link.h>
#include <string.h>

static const struct call TASK = {"task", CALL_THREAD_MARK};

static bool has_own_threads, has_marks;

/* The header looks it up, so its arguments can never change. */
TAP rubato_task_marker rubato_mark_task;
void rubato_mark_task(int mark, const void *task, const void *group)
{
    struct task_log *log = task_log();
    if (!log)
        return;
    bool was_working = log->meter.working;
    switch (mark) {
    case RUBATO_TASK_SPAWN:
        if (!PEEK(has_marks))
            POST(has_marks, true);
        task_pause(log);
        TASK_STEP(log, GROUP, (uintptr_t)group);
        TASK_STEP(log, SPAWN, (uintptr_t)task, task_site(log, &TASK, TAP_FRAME));
        work_meter_read(&log->meter, was_working);
        break;
    case RUBATO_TASK_BEGIN:
        task_start(log, (struct step){STEP_START, (uintptr_t)task});
        break;
    case RUBATO_TASK_END:
        task_end(log, (struct step){STEP_END}, TASK.name);
        break;
    case RUBATO_WAIT_BEGIN:
        task_pause(log);
        break;
    case RUBATO_WAIT_END:
        task_resume(log);
        TASK_STEP(log, WAIT_GROUP, (uintptr_t)group);
        break;
    default:
        break;
    }
}

void tasks_note_thread(void *(*routine)(void *))
{
    if (tasks_are_on && runtime_at((uintptr_t)routine) == RUNTIME_NONE)
        POST(has_own_threads, true);
}

static int check_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    uintptr_t code = library->dlpi_addr + library->dlpi_phdr[0].p_vaddr;
    enum runtime runtime = runtime_at(code);
    if (runtime == RUNTIME_LLVM_OPENMP && !PEEK(llvm_reports_tasks))
        task_caveat(CAVEAT_SILENT_RUNTIME);
    if (runtime == RUNTIME_TBB && !strstr(text_basename(library->dlpi_name), ".so.12"))
        task_caveat(CAVEAT_TBB_VERSION);
    return 0;
}

/*
 * Work ends here, before the runtimes' destructors: LLVM's spins until each worker has had a CPU.
 * The threads of a runtime that marks its tasks are its workers.
 */
__attribute__((destructor)) static void check_runtimes(void)
{
    struct task_log *log = task_log();
    if (!log)
        return;
    task_pause(log);
    if (PEEK(has_own_threads) && !PEEK(has_marks))
        task_caveat(CAVEAT_THREADS);
    dl_iterate_phdr(check_library, NULL);
}
