// Exceptions that pass through a tap: from a signal handler, out of a call that is waiting.
#include "writes.h"

#include <csignal>
#include <fstream>
#include <semaphore.h>
#include <thread>

static void raise_exception(int number)
{
    throw number;
}

static void thrown()
{
    struct sigaction action = {};
    action.sa_handler = raise_exception;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGALRM, &action, nullptr);
    sem_t never;
    sem_init(&never, 0, 0);
    int file = open_written();
    for (int round = 0; round < 5; round++) {
        try {
            ualarm(50000, 0);
            sem_wait(&never);
        } catch (int number) {
            printf("caught %d\n", number);
        }
        write_bytes(file, 1);
    }
}

static void standard_library()
{
    std::thread([] { std::ofstream("written") << "twelve bytes"; }).join();
}

MAIN(CASE(thrown), CASE(standard_library))
