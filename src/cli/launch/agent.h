/* The command through which Open MPI starts each rank: words with single spaces between them. */
#pragma once

/* Fails the job on a host without this install. The caller frees it. */
char *agent_plain(const char *prefix);

/* On such a host, this one says so and starts the rank unrecorded. The caller frees it. */
char *agent_lenient(const char *prefix);
