/* The recorder's life in one process: its start, its helper thread, forks, and its end. */
#pragma once

#include "recorder/lane.h"

/*
 * Gives the calling thread a lane, starting the recorder first if a library's constructor got
 * here before ours. Returns null if the thread is not recorded. `stack_size` is 0 if unknown.
 */
struct lane *recorder_adopt_thread(size_t stack_size);

/* Whether it has started, and was not turned off for this process. */
bool recorder_is_on(void);

/* Whether a tap in the calling thread could be recorded. */
bool recorder_wants_thread(void);

/*
 * Call it where the program itself is about to have threads. A serial program is given no helper:
 * a second thread would slow its malloc and stdio down, and make some system calls fail.
 */
void recorder_goes_parallel(void);

bool recorder_has_helper(void);

/* Ends the helper around a system call that needs a single thread. Returns whether it ran. */
bool recorder_pause_helper(void);

/* Without a helper, the program's own threads close windows and write them from their taps. */
void recorder_tick_if_due(void);

/* Sees to it that full pages of the trace are soon written. Returns false if they never will be. */
bool recorder_empty_spools(void);

/* Call it once MPI is ready. The text must last. */
void recorder_set_rank(struct rank_row rank);

/*
 * Writes all that is recorded so far, and with a `reason` marks it as the end. Safe in a signal
 * handler; does nothing in the child of a vfork.
 */
void recorder_flush(enum end_reason reason);

/* Takes that end back, because the process goes on after all. */
void recorder_resume(void);

/* Ends the recording of this process for good, and makes no more system calls in it. */
void recorder_retire(void);

/* Flushes for an exit, and finishes the recording if that falls to this process. */
void recorder_exit(void);
