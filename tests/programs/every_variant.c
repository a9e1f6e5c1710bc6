/* Verifies each variant of the benchmark's kernels that this processor runs, and names it. */
#include "bench/pattern.h"

#include <stdio.h>

enum {
    BYTES = 37 * BLOCK_BYTES,
    PASSES = 3,
};

int main(void)
{
    static _Alignas(LINE_BYTES) char data[MOST_ARRAYS][BYTES];
    struct arrays arrays = {{data[0], data[1], data[2], data[3]}, BYTES};
    for (unsigned i = 0; i < KERNEL_COUNT * SET_COUNT * 4; i++) {
        struct variant variant = {i / 4 / SET_COUNT, i % 2, i / 4 % SET_COUNT, i / 2 % 2};
        if (!variant_loop(variant))
            continue;
        pattern_fill(variant, &arrays);
        double x = variant_loop(variant)(&arrays, 0, PASSES);
        struct error error;
        bool right = pattern_check(variant, &arrays, PASSES, x, &error);
        printf("%s %s %s %s: %s\n", KERNELS[variant.kernel].name, SETS[variant.set].name,
               precision_name(variant.precision), variant.nontemporal ? "nontemporal" : "plain",
               right ? "right" : error.message);
    }
    return 0;
}
