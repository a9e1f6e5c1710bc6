/* The command through which Open MPI starts each rank: words with single spaces between them. */
#pragma once

/* Fails the job on a host without this install. The caller frees it. */
char *agent_plain(const char *prefix);

/* On such a host it says so and runs the rank unrecorded. Falls back to the plain one. */
char *agent_lenient(const char *prefix);
