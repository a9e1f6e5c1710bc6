/* Makes a team of the tasks that a launcher started, through the cluster's own MPI. */
#pragma once

#include "base/team.h"

/* Names the library, where the usual names do not lead to it. */
#define MPI_VARIABLE "RUBATO_MPI"

/*
 * Gives TEAM_OF_ONE outside a launch, if a task's script or program chose to run this command, and
 * if the tasks' command lines differ. So it does to task 0 where no MPI can be started; then `note`
 * says why, and is otherwise empty. The other tasks then get null, and should end at once, silently
 * and with success.
 */
const struct team *mpi_team_join(struct error *note);

/* Every task that joined must leave. This waits for the others. */
void mpi_team_leave(const struct team *team);
