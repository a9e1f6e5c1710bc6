/* What other taps tell --tasks. */
#pragma once

/* The program has started a thread at `routine`, which may or may not be a runtime's worker. */
void tasks_note_thread(void *(*routine)(void *));
