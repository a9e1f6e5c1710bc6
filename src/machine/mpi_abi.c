#include "machine/mpi_abi.h"

#include "base/array.h"

#include <string.h>

static const struct mpi_abi MPICH = {UINT32_MAX,         0x44000000,
                                     0x04000000,         UINTPTR_MAX,
                                     0x5800000e,         .proc_null = -1,
                                     .root = -3,         .cartesian = 2,
                                     .graph = 1,         .byte = 0x4c00010d,
                                     .no_status = 1,     .status_size = 20,
                                     .status_source = 8, .thread_serialized = 2};
static const struct mpi_abi STANDARD = {UINTPTR_MAX,
                                        0x101,
                                        0x100,
                                        1,
                                        0x3d,
                                        .proc_null = -3,
                                        .root = -4,
                                        .cartesian = 211,
                                        .graph = 212,
                                        .byte = 0x247,
                                        .status_size = 32,
                                        .thread_serialized = 2048};
static const struct mpi_abi OPEN_MPI = {UINTPTR_MAX,       .in_place = 1,         .proc_null = -2,
                                        .root = -4,        .cartesian = 1,        .graph = 2,
                                        .status_size = 24, .thread_serialized = 2};

/* What the version texts of libraries with MPICH's ABI hold. */
static const char *const MPICH_FAMILY[] = {"MPICH", "Intel(R) MPI", "MVAPICH", "ParaStation"};

static struct mpi_abi identify(void *(*find)(const char *name), const char *version)
{
    int (*get_abi)(int *, int *) = find("PMPI_Abi_get_version");
    int major = -1;
    int minor = -1;
    if (get_abi && get_abi(&major, &minor) == 0 && major >= 1)
        return STANDARD;
    for (size_t i = 0; i < COUNT_OF(MPICH_FAMILY); i++)
        if (strstr(version, MPICH_FAMILY[i]))
            return MPICH;
    struct mpi_abi abi = OPEN_MPI;
    abi.world = (word)find("ompi_mpi_comm_world");
    abi.null_communicator = (word)find("ompi_mpi_comm_null");
    abi.no_op = (word)find("ompi_mpi_op_no_op");
    abi.byte = (word)find("ompi_mpi_byte");
    return abi.world ? abi : (struct mpi_abi){0};
}

struct mpi_abi mpi_abi_recognise(void *(*find)(const char *name), char version[MPI_VERSION_SIZE])
{
    int (*get_version)(char *, int *) = find("PMPI_Get_library_version");
    int length = 0;
    version[0] = '\0';
    if (get_version)
        get_version(version, &length);
    struct mpi_abi abi = identify(find, version);
    version[strcspn(version, ",\n")] = '\0';
    return abi;
}
