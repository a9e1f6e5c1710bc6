/* What both halves of the tool for LLVM's runtime share. */
#pragma once

#include "openmp.h"

/* From the standard's omp-tools.h, which GCC does not have. */
enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_WAIT = 16,
    ON_DEPENDENCES = 18,
    ON_WORK = 20,
    ON_SYNCHRONISATION = 23,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,

    SCOPE_BEGIN = 1,
    INITIAL_TASK = 1,
    WAIT_FOR_TASKS = 5,
    WAIT_FOR_TASK_GROUP = 6,
};

/*
 * The runtime keeps a word for each region and task. Ours is the region's address, a bit that
 * says that the task was waiting, and bits for --tasks between them.
 */
#define WORD_ADDRESS ((UINT64_C(1) << 48) - 1)
#define WORD_WAS_WAITING (UINT64_C(1) << 63)

typedef void *tool_look_up(const char *name);
typedef int tool_set_callback(int event, void *callback);

/* These write the steps of --tasks. */
void llvm_follow_tasks(tool_look_up *look_up, tool_set_callback *set_callback);
void llvm_open_team(struct task_log *log, uint64_t *region, int flags);
void llvm_close_team(struct task_log *log, const uint64_t *region);
void llvm_switch_task(struct task_log *log, uint64_t *prior, int status, uint64_t *next);

/* The key of a team. */
static inline uint64_t llvm_team(const uint64_t *region)
{
    return (*region & ~WORD_WAS_WAITING) >> 48;
}

/* Whether some runtime has taken this tool. */
extern bool llvm_reports_tasks;
