/* The few calls of CUDA that the stand-in has. A kernel is only a name and a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define STAND_IN_NAME "Stand-in GPU"
#define STAND_IN_UUID "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f"

int cuInit(unsigned flags);
int cudaLaunchKernel(const char *name, unsigned blocks, unsigned threads, uint64_t time_ns);
int cudaGraphLaunch(const char *name, unsigned kernels, uint64_t time_ns);
int cudaMemcpy(size_t bytes, uint8_t direction);
int cudaDeviceSynchronize(void);
int cudaStreamQuery(void);
int cudaDeviceReset(void);

/* From now on NVML reports that process on the device, or none for 0. */
void stand_in_share(unsigned pid);
