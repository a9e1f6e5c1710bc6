/* libotf2 prints its errors, one line for each function on the way. This keeps the first instead.
 */
#pragma once

#include <otf2/otf2.h>

/* Before any other use of the library. */
void otf2_failures_catch(void);

/* The cause of this thread's first failure since it last asked, or null. */
const char *otf2_failure_take(void);
