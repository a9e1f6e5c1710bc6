#include "bench/core.h"

#include "bench/crew.h"
#include "bench/variant.h"

#define REAL double
#define VECTOR_BYTES 0
#include "bench/loops/vector.h"

enum {
    TURNS = 4096,
    STEPS = 48, /* of a turn: enough to hide the loop's own instructions */
    INDEPENDENT = 12,
    ROUNDS = 100,
};

INLINE void integer_chains(size_t chains)
{
    uint64_t x[INDEPENDENT] = {0}, y = UINT64_MAX / 3;
    __asm__ volatile("" : "+r"(y));
    for (int turn = 0; turn < TURNS; turn++) {
        UNROLLED
        for (size_t step = 0; step < STEPS; step++) {
            x[step % chains] ^= y;
            __asm__ volatile("" : "+r"(x[step % chains]));
        }
    }
}

/* The operand is near 1, so that nothing overflows, but has all its digits. */
INLINE void real_chains(size_t chains, char operation)
{
    double x[INDEPENDENT], y = hidden(1 + 1e-9 / 3);
    UNROLLED
    for (size_t i = 0; i < chains; i++)
        x[i] = y;
    for (int turn = 0; turn < TURNS; turn++) {
        UNROLLED
        for (size_t step = 0; step < STEPS; step++) {
            double old = x[step % chains];
            x[step % chains] = hidden(operation == '+'   ? old + y
                                      : operation == '*' ? old * y
                                                         : old / y);
        }
    }
}

#if defined(__x86_64__)
#define WITH_FMA __attribute__((target("fma")))
#else
#define WITH_FMA
#endif

/* Through the addend, as in a dot product. */
WITH_FMA static void fused_chain(void)
{
    double x = 0, y = hidden(1 + 1e-9 / 3);
    for (int turn = 0; turn < TURNS; turn++) {
        UNROLLED
        for (size_t step = 0; step < STEPS; step++)
            x = hidden(__builtin_fma(y, y, x));
    }
}

#define PROBE(name, call)                                                                          \
    static void name(__attribute__((unused)) void *context, __attribute__((unused)) size_t member) \
    {                                                                                              \
        call;                                                                                      \
    }
PROBE(cycles, integer_chains(1))
PROBE(integers, integer_chains(INDEPENDENT))
PROBE(adds, real_chains(1, '+'))
PROBE(multiplies, real_chains(1, '*'))
PROBE(fused, fused_chain())
PROBE(divides, real_chains(INDEPENDENT, '/'))

static double step_s(struct crew *crew, crew_task *probe)
{
    nanoseconds best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++)
        best = lesser(best, crew_run(crew, probe, NULL));
    return (double)best / SECOND / (TURNS * STEPS);
}

bool core_measure(unsigned cpu, struct core_rates *rates, struct error *error)
{
    struct crew *crew = crew_start(&(cpu_order){&cpu, 1}, error);
    if (!crew)
        return false;
    rates->divides_per_s = 1 / step_s(crew, divides);
    rates->multiply_s = step_s(crew, multiplies);
    rates->fma_s = set_widest() > SET_SSE2 ? step_s(crew, fused) : 0;
    rates->add_s = step_s(crew, adds);
    rates->integer_per_s = 1 / step_s(crew, integers);
    rates->clock_hz = 1 / step_s(crew, cycles);
    crew_stop(crew);
    return true;
}
