/* task_primes PIECES: counts primes in a loop, beside a task that walks Collatz's sequences. */
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

static std::atomic<long> primes, steps;

static void count_primes(long block)
{
    long found = 0;
    for (long number = (1 << 24) + block * 32768; number < (1 << 24) + (block + 1) * 32768;
         number++) {
        long divisor = 2;
        while (divisor * divisor <= number && number % divisor)
            divisor++;
        found += divisor * divisor > number;
    }
    primes += found;
}

static void walk(long first, long stride)
{
    long count = 0;
    for (long start = 2 * first + 1; start < 1000000; start += 2 * stride)
        for (long value = start; value > 1; count++)
            value = value % 2 ? 3 * value + 1 : value / 2;
    steps += count;
}

int main(int argc, char **argv)
{
    long pieces = argc > 1 ? strtol(argv[1], nullptr, 10) : 1;
    tbb::task_group group;
    for (long piece = 0; piece < pieces; piece++)
        group.run([=] { walk(piece, pieces); });
    tbb::parallel_for(0L, 16L, count_primes);
    group.wait();
    printf("%ld %ld\n", primes.load(), steps.load());
    return 0;
}
