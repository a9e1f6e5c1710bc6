/* Where the MPI library keeps the source of a message, which its tag follows. */
#pragma once

#include "mpi_library.h"

#define STATUS_IS_MPICH (mpi_abi.handle_mask == UINT32_MAX)
#define STATUS_SIZE (STATUS_IS_MPICH ? 20U : mpi_abi.proc_null == -2 ? 24U : 32U)
#define STATUS_SOURCE (STATUS_IS_MPICH ? 8U : 0U)
#define NO_STATUS ((word)STATUS_IS_MPICH)
