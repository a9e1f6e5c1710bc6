/* A topology as people and scripts read it. */
#pragma once

#include "topology/topology.h"
#include "views/words.h"

#include <stdio.h>

/* The summary, then tables of domains, caches, memories, kinds of cores and GPUs. */
void portrait_tables(const struct topology *topology, FILE *out);

/* A row for each CPU. */
void portrait_cpus(const struct topology *topology, FILE *out);

/* Each socket as boxes: a column for each core, under the caches and memory that it shares. */
void portrait_drawing(const struct topology *topology, size_t width, FILE *out);

void portrait_json(const struct topology *topology, FILE *out);

/* "48 KiB", since caches and memories come in powers of two. */
const char *portrait_size(struct words *words, uint64_t bytes);
