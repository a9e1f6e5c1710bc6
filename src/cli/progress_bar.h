/* Draws what base/progress.h is told. */
#pragma once

/* From now on, work that has lasted half a second gets a bar, if standard error is a terminal. */
void progress_bar_enable(void);
