/* The one source of the kernels. The build compiles it for each instruction set and precision. */
#include "bench/loops/loops.h"

#include "bench/loops/vector.h"

enum {
    /* Vectors in one turn of a loop: enough independent sums for two units of latency four. */
    STRIDE = BLOCK_BYTES / LINE_BYTES,
    /* Independent sums of peakflops: as many as there are registers for. */
    CHAINS = REGISTERS == 32 ? PEAK_TERMS : PEAK_TERMS / 2,
};

/* With two loads for each sum, half as many sums keep up, and Zen's L2 delivers 6% more. */
INLINE size_t stride_of(enum kernel kernel)
{
    return kernel == KERNEL_DDOT ? STRIDE / 2 : STRIDE;
}

/* Keeps the compiler from merging passes, or moving stores out of the order of their addresses. */
INLINE void in_order(void)
{
    __asm__ volatile("" : : : "memory");
}

struct cursor {
    vector *a, *b, *c, *d;
};

INLINE struct cursor cursor_at(const struct arrays *arrays)
{
    return (struct cursor){arrays->start[0], arrays->start[1], arrays->start[2], arrays->start[3]};
}

/* One pointer for each array: on many processors an indexed address costs an operation more. */
INLINE vector *advanced(vector *pointer, size_t stride)
{
    pointer += stride;
    __asm__("" : "+r"(pointer));
    return pointer;
}

INLINE struct cursor cursor_next(enum kernel kernel, struct cursor at)
{
    int arrays = KERNELS[kernel].arrays;
    size_t stride = stride_of(kernel);
    return (struct cursor){advanced(at.a, stride), arrays > 1 ? advanced(at.b, stride) : NULL,
                           arrays > 2 ? advanced(at.c, stride) : NULL,
                           arrays > 3 ? advanced(at.d, stride) : NULL};
}

INLINE vector produce(enum kernel kernel, struct cursor at, size_t i, vector s)
{
    switch (kernel) {
    case KERNEL_COPY:
        return at.a[i];
    case KERNEL_UPDATE:
        return -at.a[i];
    case KERNEL_DAXPY:
        return at.b[i] + s * at.a[i];
    case KERNEL_STREAM:
        return s * at.b[i] + at.c[i];
    case KERNEL_TRIAD:
        return at.b[i] * at.c[i] + at.d[i];
    default:
        return s;
    }
}

INLINE void write_stride(enum kernel kernel, bool nontemporal, struct cursor at, vector s)
{
    vector *to = KERNELS[kernel].written ? at.b : at.a;
    UNROLLED
    for (size_t i = 0; i < STRIDE; i += 2) {
        vector first = produce(kernel, at, i, s);
        if (nontemporal) {
            store_nontemporal(to + i, first, produce(kernel, at, i + 1, s));
        } else {
            to[i] = first;
            in_order();
            to[i + 1] = produce(kernel, at, i + 1, s);
        }
        in_order();
    }
}

INLINE double run_writer(enum kernel kernel, bool nontemporal, struct arrays arrays, uint64_t first,
                         uint64_t end)
{
    vector *last = (vector *)arrays.start[0] + arrays.bytes / sizeof(vector);
    for (uint64_t pass = first; pass < end; pass++) {
        vector s = hidden(broadcast(kernel == KERNEL_DAXPY && pass % 2 ? -FACTOR : FACTOR));
        for (struct cursor at = cursor_at(&arrays); at.a != last; at = cursor_next(kernel, at))
            write_stride(kernel, nontemporal, at, s);
        /* Otherwise a few lines could be rewritten in the core's buffers, and never leave them. */
        if (nontemporal)
            await_nontemporal();
    }
    return 0;
}

INLINE void read_stride(enum kernel kernel, struct cursor at, vector s, vector *x)
{
    UNROLLED
    for (size_t i = 0; i < stride_of(kernel); i++) {
        if (kernel == KERNEL_LOAD) {
            keep(x[i] = at.a[i]);
        } else if (kernel == KERNEL_SUM) {
            x[i] += at.a[i];
        } else if (kernel == KERNEL_DDOT) {
            x[i] += at.a[i] * at.b[i];
        } else {
            vector value = at.a[i];
            UNROLLED
            for (size_t term = 0; term < PEAK_TERMS; term++) {
                value = hidden(value);
                x[term % CHAINS] = hidden(x[term % CHAINS] + s * value);
            }
        }
    }
}

INLINE double run_reader(enum kernel kernel, struct arrays arrays, uint64_t first, uint64_t end)
{
    size_t sums = kernel == KERNEL_PEAKFLOPS ? CHAINS : stride_of(kernel);
    vector *last = (vector *)arrays.start[0] + arrays.bytes / sizeof(vector);
    vector s = hidden(broadcast(FACTOR));
    vector x[CHAINS] = {0};
    for (uint64_t pass = first; pass < end; pass++) {
        UNROLLED
        for (size_t i = 0; i < sums; i++) {
            keep(x[i]);
            x[i] = broadcast(0);
        }
        for (struct cursor at = cursor_at(&arrays); at.a != last; at = cursor_next(kernel, at))
            read_stride(kernel, at, s, x);
        in_order();
    }
    /* The x of load is the last element; a total would need the additions of sum. */
    if (kernel == KERNEL_LOAD)
        return last_lane(x[STRIDE - 1]);
    double total = 0;
    UNROLLED
    for (size_t i = 0; i < sums; i++)
        total += lane_sum(x[i]);
    return total;
}

#define KERNEL(constant, ...)                                                                 \
    static double plain_##constant(const struct arrays *arrays, uint64_t first, uint64_t end) \
    {                                                                                         \
        return KERNELS[KERNEL_##constant].stores                                              \
                   ? run_writer(KERNEL_##constant, false, *arrays, first, end)                \
                   : run_reader(KERNEL_##constant, *arrays, first, end);                      \
    }                                                                                         \
    static double nontemporal_##constant(const struct arrays *arrays, uint64_t first,         \
                                         uint64_t end)                                        \
    {                                                                                         \
        return run_writer(KERNEL_##constant, true, *arrays, first, end);                      \
    }
#include "bench/kernels.def"
#undef KERNEL

const struct loops LOOPS = {
    .plain =
        {
#define KERNEL(constant, ...) KERNEL_##constant == KERNEL_LATENCY ? NULL : plain_##constant,
#include "bench/kernels.def"
#undef KERNEL
        },
    .nontemporal =
        {
#define KERNEL(constant, name, arrays, written, ...) \
    VECTOR_BYTES && (written) != NO_ARRAY ? nontemporal_##constant : NULL,
#include "bench/kernels.def"
#undef KERNEL
        },
};
