/* A library's own counter, through PAPI's libsde. It rises by 7 in each of 5 passes of a region. */
#include "../../../include/rubato/region.h"

#include <sde_lib.h>

static long long tasks;

int main(void)
{
    papi_sde_register_counter(papi_sde_init("QUEUE"), "TASKS", PAPI_SDE_RO | PAPI_SDE_DELTA,
                              PAPI_SDE_long_long, &tasks);
    for (int pass = 0; pass < 5; pass++) {
        rubato_begin("pass");
        tasks += 7;
        rubato_end("pass");
    }
    return 0;
}
