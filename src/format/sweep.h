/* Reads many processes of a recording, on all cores and with few, large reads. */
#pragma once

#include "format/recording.h"

/* One process's blocks, in memory. */
struct blocks;

/* `item` is the process's position in the list, and `worker` is as in base/parallel.h. */
typedef void process_visitor(void *context, size_t item, struct blocks *blocks, size_t worker);

/*
 * Visits each of the listed writers once, in any order, with those of its blocks that have a wanted
 * table. It is a stage of the progress, named `what` unless that is null.
 */
void recording_sweep(struct recording *recording, const char *what, const size_t *writers,
                     size_t count, table_set wanted, process_visitor *visit, void *context);

/*
 * Appends the wanted rows of the next block that has any; false at the end. Texts last as long as
 * the visit. Blocks that fail to decode are left out and counted as damage.
 */
bool blocks_next(struct blocks *blocks, table_set wanted, struct stream *stream);

/* Replaces the stream's rows with the wanted ones of all blocks. The next is then the first. */
void blocks_read(struct blocks *blocks, table_set wanted, struct stream *stream);
