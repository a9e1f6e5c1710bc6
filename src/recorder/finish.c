#include "recorder/finish.h"

#include "machine/variables.h"
#include "recorder/errand.h"

static bool falls_to_us;

void finish_prepare(void)
{
    falls_to_us = !variable_text(FINISHES_VARIABLE);
}

void finish_recording(const char *directory)
{
    if (falls_to_us)
        errand_run("read", (const char *[]){"rubato", "finish", "--quiet", directory, NULL}, NULL);
}
