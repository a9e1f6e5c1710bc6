/*
 * What differs between MPI libraries. No mpi.h is included: every argument of every call fits a
 * machine word. Nothing here allocates.
 */
#pragma once

#include <stdint.h>

/* An argument. If it is an int, its upper half is undefined. */
typedef uintptr_t word;

struct mpi_abi {
    word handle_mask; /* 0 if the library is not known */
    word world, null_communicator, in_place, no_op;
    int proc_null, root;
    int cartesian, graph;
    word byte;
    int thread_serialized;
    word no_status;
    unsigned status_size, status_source; /* bytes; in a status the tag follows the source */
};

enum {
    MPI_VERSION_SIZE = 8192 /* MPI_MAX_LIBRARY_VERSION_STRING at its largest */
};

/*
 * Tells the ABI of the library whose functions and variables `find` gives, and writes its name and
 * version. MPI need not have started.
 */
struct mpi_abi mpi_abi_recognise(void *(*find)(const char *name), char version[MPI_VERSION_SIZE]);
