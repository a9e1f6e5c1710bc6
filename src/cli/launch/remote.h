/*
 * Carries the recorder to ranks on other hosts. Hydra sends the whole environment by itself, and
 * so does srun unless told not to. Open MPI sends only OMPI_* variables, and its list of further
 * ones cannot be combined with a user's -x. So our variables travel under that prefix, and Open
 * MPI starts each rank through `rubato run --agent`, which unpacks them. Coming last, the agent
 * also adds the recorder to an LD_PRELOAD that the user gave with -x.
 */
#pragma once

#define AGENT_OPTION "agent"

/* Prepares any launcher that this process goes on to start. Call it once all variables are set. */
void remote_send(const char *prefix);

/* The agent: becomes the rank's program, or returns an exit status. */
int remote_arrive(char **words);
