/* What a parallel launcher tells the processes that it starts. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* This process's rank, from the launcher's variables. Returns false outside a launcher. */
bool launcher_rank(uint64_t *rank);

/* A number shared by the ranks of one launch on every host and by no other launch; 0 if unknown. */
uint64_t launcher_job(void);

/* Whether a program of this name is a launcher or one of its daemons, which are never recorded. */
bool launcher_is_program(const char *name);
