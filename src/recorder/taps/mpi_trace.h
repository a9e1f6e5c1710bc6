/* What a traced MPI call did towards messages and collectives, as transfers of its event. */
#pragma once

#include "mpi_call.h"

/* Before the call. It may point an ignored status to memory of the lane's, to see who sent. */
void mpi_trace_before(struct lane *lane, const struct mpi_call *row, word *arguments);

/* After a call that succeeded, and before its event ends. `sent` is in bytes. */
void mpi_trace_after(struct lane *lane, const struct mpi_call *row, const word *arguments,
                     uint64_t sent);
