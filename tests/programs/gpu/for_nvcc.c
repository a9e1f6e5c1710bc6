/*
 * Lets the stand-in take the launches of a program that nvcc compiled. Its own two functions of the
 * same names are renamed for that. Whatever else kernels.cu calls does nothing.
 */
#include "stand_in.h"

static int (*const LAUNCH_NAMED)(const char *, unsigned, unsigned, uint64_t) = cudaLaunchKernel;

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, cert-dcl37-c,
// cert-dcl51-cpp)
#define CALLED(name, result)          \
    int name##_(void) __asm__(#name); \
    int name##_(void)                 \
    {                                 \
        return result;                \
    }

CALLED(cudaMalloc, cuInit(0))
CALLED(cudaLaunchKernel, LAUNCH_NAMED("turn", 1, 1, 1000))
CALLED(__cudaLaunchKernel, LAUNCH_NAMED("turn", 1, 1, 1000))
CALLED(__cudaGetKernel, 0)
CALLED(cudaMemcpy, 0)
CALLED(cudaGetErrorName, 0)
CALLED(cudaGetLastError, 0)
CALLED(cudaEventCreate, 0)
CALLED(cudaEventRecord, 0)
CALLED(cudaEventSynchronize, 0)
CALLED(cudaEventElapsedTime, 0)
CALLED(__cudaInitModule, 0)
CALLED(__cudaRegisterFatBinary, 0)
CALLED(__cudaRegisterFatBinaryEnd, 0)
CALLED(__cudaUnregisterFatBinary, 0)
CALLED(__cudaRegisterFunction, 0)
CALLED(__cudaPushCallConfiguration, 0)
CALLED(__cudaPopCallConfiguration, 0)
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, cert-dcl37-c,
// cert-dcl51-cpp)
