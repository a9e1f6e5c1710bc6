/* OpenMP constructs with known counts, all on three threads. */
#include "writes.h"

#include <omp.h>

enum {
    ROUNDS = 50,
    THREADS = 3,
    NAP_US = 100000,
};

static long sum;

static void add(long amount)
{
#pragma omp atomic
    sum += amount;
}

static void regions(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(THREADS) /* @region */
        {
            add(omp_get_thread_num());
#pragma omp barrier /* @barrier */
            add(1);
        }
    }
}

static void loops(void)
{
#pragma omp parallel for schedule(dynamic, 3) num_threads(THREADS)
    for (long i = 5; i < 1000; i += 7)
        add(i);
#pragma omp parallel for schedule(guided) num_threads(THREADS)
    for (long i = 0; i < 100; i++)
        add(i);
#pragma omp parallel for schedule(runtime) num_threads(THREADS) reduction(+ : sum)
    for (long i = 0; i < 100; i++)
        sum += i * i;
#pragma omp parallel sections num_threads(THREADS)
    {
#pragma omp section
        add(1);
#pragma omp section
        add(2);
    }
#pragma omp parallel num_threads(THREADS) reduction(task, + : sum)
    {
#pragma omp task in_reduction(+ : sum)
        sum += 4;
    }
#pragma omp parallel num_threads(THREADS)
#pragma omp single
#pragma omp taskloop grainsize(4)
    for (long i = 3; i < 100; i += 2)
        add(i);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(THREADS)
#pragma omp parallel num_threads(2)
    add(omp_get_thread_num());
}

static void writes(void)
{
    int file = open_written();
#pragma omp parallel num_threads(THREADS)
    write_bytes(file, ROUNDS);
}

/* The last thread works, the others wait for it, and then the first works alone. */
static void uneven(void)
{
#pragma omp parallel num_threads(THREADS)
    if (omp_get_thread_num() == THREADS - 1)
        usleep(NAP_US);
    usleep(NAP_US);
    regions();
}

static void tasks(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    for (int task = 0; task < 2 * THREADS; task++) {
#pragma omp task
        add(usleep(NAP_US / 2) + task);
    }
}

__attribute__((destructor)) static void print_sum(void)
{
    printf("%ld\n", sum);
}

MAIN(CASE(regions), CASE(loops), CASE(nested), CASE(writes), CASE(uneven), CASE(tasks))
