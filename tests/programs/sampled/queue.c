/* A library's own counters, through PAPI's libsde: a queue that grows to 5 and empties again. */
#include <sde_lib.h>
#include <unistd.h>

int run_queue(void);

int run_queue(void)
{
    static long long pending;
    static double share = 0.25;
    papi_handle_t library = papi_sde_init("PARSEC");
    papi_sde_register_counter(library, "SCHEDULER::PENDING_TASKS", PAPI_SDE_RO | PAPI_SDE_INSTANT,
                              PAPI_SDE_long_long, &pending);
    papi_sde_register_counter(library, "SHARE", PAPI_SDE_RO | PAPI_SDE_INSTANT, PAPI_SDE_double,
                              &share);
    for (int step = 0; step <= 10; step++) {
        *(volatile long long *)&pending = step <= 5 ? step : 10 - step;
        usleep(step == 5 ? 400000 : 30000);
    }
    return 0;
}

int main(void)
{
    return run_queue();
}
