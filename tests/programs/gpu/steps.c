/* A CUDA program for the stand-in. Its argument says what it does. */
#include "stand_in.h"

#include "../../../src/recorder/taps/nvtx.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *marks[16];

static int slots_of(int module, void ****slots, unsigned *count)
{
    static void **places[16];
    for (size_t i = 0; i < 16; i++)
        places[i] = &marks[i];
    *slots = places;
    *count = 16;
    return module == MARKS_CORE;
}

static const struct marks_callbacks *table_of(uint32_t id)
{
    static const struct marks_callbacks CALLBACKS = {sizeof CALLBACKS, slots_of};
    return id == MARKS_CALLBACK_TABLE ? &CALLBACKS : NULL;
}

static void start_marks(void)
{
    const char *path = getenv("NVTX_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*start)(typeof(&table_of)) = tool ? dlsym(tool, "InitializeInjectionNvtx2") : NULL;
    if (start)
        start(table_of);
}

static void do_everything(void)
{
    start_marks();
    for (int step = 0; step < 1500; step++) {
        if (marks[MARKS_PUSH])
            ((int (*)(const char *))marks[MARKS_PUSH])("step");
        cudaLaunchKernel("_Z5relaxIfEvPT_", 64, 256, 20000);                // @relax
        cudaLaunchKernel("_Z5relaxIfEvPT_", step % 3 ? 8 : 16, 256, 10000); // @edges
        if (marks[MARKS_POP])
            ((int (*)(void))marks[MARKS_POP])();
    }
    for (int step = 0; step < 10; step++) {
        cudaGraphLaunch("<b>node</b>", 4, 5000);                           // @graph
        cudaLaunchKernel("ncclDevKernel_AllReduce_Sum_f32", 2, 512, 1000); // @reduce
        cudaMemcpy(4096, 1);                                               // @up
    }
    if (fork() == 0)
        exit(cudaDeviceReset());
    int status = 0;
    if (wait(&status) < 0 || status != 0)
        abort();
    cudaLaunchKernel("last", 1, 1, 1000); /* and no wait for it */
}

static void *launch_between(void *unused)
{
    cudaLaunchKernel("between", 1, 1, 1000000000); // @between
    return unused;
}

/* Two threads feed the device in turn. It is still busy when the queries end. */
static void take_turns(void)
{
    pthread_t other;
    cudaLaunchKernel("before", 1, 1, 1000000000); // @before
    pthread_create(&other, NULL, launch_between, NULL);
    pthread_join(other, NULL);
    cudaLaunchKernel("after", 1, 1, 1000000000); // @after
    for (int i = 0; i < 300000; i++)
        cudaStreamQuery();
}

/* For 0.9 s in the middle, kernels take three times as long. */
static void share_device(unsigned stranger)
{
    for (int step = 0; step < 140; step++) {
        bool is_slow = step >= 60 && step < 80;
        stand_in_share(is_slow ? stranger : 0);
        cudaLaunchKernel("solve", 64, 256, is_slow ? 45000000 : 15000000); // @solve
        cudaDeviceSynchronize();
    }
}

/* The device is still busy as the program ends. */
static void stay_busy(void)
{
    for (int i = 0; i < 60; i++)
        cudaLaunchKernel("long", 1, 1, i < 50 ? 1000 : 60000000000);
    sleep(1);
}

int main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    if (strcmp(task, "nothing") != 0)
        cuInit(0);
    if (strcmp(task, "everything") == 0)
        do_everything();
    if (strcmp(task, "turns") == 0)
        take_turns();
    if (strcmp(task, "abrupt") == 0)
        stay_busy();
    const char *stranger = getenv("STRANGER");
    if (strcmp(task, "shared") == 0 && stranger)
        share_device((unsigned)strtoul(stranger, NULL, 10));
    if (strcmp(task, "losses") == 0) {
        for (int i = 0; i < 5; i++)
            cudaLaunchKernel(i < 2 ? "dropped" : "untimed", 1, 1, 1000);
    }
    printf("done, and dlerror is %s\n", dlerror() ? "set" : "clear");
    fflush(stdout);
    if (strcmp(task, "abrupt") == 0)
        _exit(3);
    return 3;
}
