// Usage: kernels STEPS MICROSECONDS. Runs fixed work of about that length, and prints as JSON what
// CUDA's events and the wall clock make of it.
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void turn(float *values, long rounds)
{
    float value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (long i = 0; i < rounds; i++)
        value = value * 0.999f + 1;
    values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

static const int BLOCKS = 64, THREADS = 256, BYTES = BLOCKS * THREADS * sizeof(float);

static void check(cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    printf("%s\n", cudaGetErrorName(result));
    exit(1);
}

static double unix_s()
{
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

static double seconds_between(cudaEvent_t start, cudaEvent_t end)
{
    float milliseconds;
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds / 1e3;
}

int main(int argc, char **argv)
{
    static float host[BLOCKS * THREADS];
    int steps = argc > 2 ? atoi(argv[1]) : 1;
    double wanted_s = argc > 2 ? atof(argv[2]) / 1e6 : 1e-3;
    float *values;
    cudaEvent_t start, end;
    check(cudaMalloc(&values, BYTES));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    check(cudaMemcpy(values, host, BYTES, cudaMemcpyHostToDevice));

    // ROUNDS makes two runs do the same work.
    long rounds = 1000000;
    for (int i = 0; i < 30; i++) {
        check(cudaEventRecord(start));
        turn<<<BLOCKS, THREADS>>>(values, rounds); // @warm
        check(cudaGetLastError());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
    }
    rounds = getenv("ROUNDS") ? atol(getenv("ROUNDS"))
                              : (long)(rounds * wanted_s / seconds_between(start, end));
    fputs("ready\n", stderr);

    double start_s = unix_s();
    check(cudaEventRecord(start));
    for (int step = 0; step < steps; step++) {
        turn<<<BLOCKS, THREADS>>>(values, rounds); // @turn
        if (step % 100 == 99)
            check(cudaDeviceSynchronize());
    }
    check(cudaEventRecord(end));
    double events_s = seconds_between(start, end), end_s = unix_s();
    check(cudaMemcpy(host, values, BYTES, cudaMemcpyDeviceToHost));
    printf("{\"rounds\": %ld, \"events_s\": %f, \"start_s\": %f, \"end_s\": %f}\n", rounds,
           events_s, start_s, end_s);
    return 0;
}
