#include "bench/variant.h"

#include "bench/chain.h"

const struct set_facts SETS[SET_COUNT] = {
    [SET_SCALAR] = {"scalar", "scalar", 64},     [SET_SSE2] = {"sse2", "SSE2", 128},
    [SET_AVX2] = {"avx2", "AVX2 with FMA", 256}, [SET_AVX512] = {"avx512", "AVX-512", 512},
    [SET_NEON] = {"neon", "NEON", 128},
};

static const struct loops *const COMPILED[SET_COUNT][PRECISION_COUNT] = {
    [SET_SCALAR] = {&scalar_double, &scalar_float},
#if defined(__x86_64__)
    [SET_SSE2] = {&sse2_double, &sse2_float},
    [SET_AVX2] = {&avx2_double, &avx2_float},
    [SET_AVX512] = {&avx512_double, &avx512_float},
#elif defined(__aarch64__)
    [SET_NEON] = {&neon_double, &neon_float},
#endif
};

bool set_is_usable(enum instruction_set set)
{
#if defined(__x86_64__)
    if (set == SET_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (set == SET_AVX512)
        return __builtin_cpu_supports("avx512f");
#endif
    return COMPILED[set][PRECISION_DOUBLE] != NULL;
}

enum instruction_set set_widest(void)
{
    enum instruction_set set = SET_COUNT - 1;
    while (!set_is_usable(set))
        set--;
    return set;
}

loop *variant_loop(struct variant variant)
{
    if (!set_is_usable(variant.set))
        return NULL;
    if (variant.kernel == KERNEL_LATENCY)
        return variant.set == SET_SCALAR && !variant.nontemporal ? chain_follow : NULL;
    const struct loops *loops = COMPILED[variant.set][variant.precision];
    return (variant.nontemporal ? loops->nontemporal : loops->plain)[variant.kernel];
}
