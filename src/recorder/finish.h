/*
 * Makes a recording stand alone where no `rubato run` is there to do it: as the job ends, one of
 * its processes has the reader store names and lines, while the binaries are still as they ran.
 */
#pragma once

/* As the library loads, since the program may change its environment and directory. */
void finish_prepare(void);

/*
 * Runs the reader and waits a bounded time for it. The program sees no signal and no child of it.
 * The caller has all signals blocked.
 */
void finish_recording(const char *directory);
