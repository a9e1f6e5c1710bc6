/*
 * What the reader remembers of a writer's blocks, for the reader alone. That of a process does not
 * grow with the length of the run; recording.h says what it holds. Other writers are kept whole.
 */
#pragma once

#include "base/index.h"
#include "format/block.h"
#include "format/decode.h"

/* A zeroed digest is empty. */
struct digest {
    struct parcel kept; /* tables, as in a block */
    ARRAY(struct total_row) totals;
    ARRAY(struct end_row) ends;

    /* Only while blocks are added. */
    struct index fragments; /* numbers the totals */
    size_t tidy_size;       /* of `kept`, when it was last tidied */
    bool has_clock;
};

/*
 * Adds the writer's next block. Its rank rows are left in `scratch`, and `sieve` gives the room and
 * gets the tables seen.
 */
enum decoding digest_add(struct digest *digest, const struct block *block, const uint8_t *bytes,
                         struct sieve *sieve, struct tables *scratch);

/* Comes after the last block. */
void digest_settle(struct digest *digest);

/* Appends its rows. Their texts point into the result, which the caller frees. */
uint8_t *digest_rows(const struct digest *digest, struct tables *tables);

void digest_pack(const struct digest *digest, struct parcel *parcel);
struct digest digest_unpack(struct parcel *parcel);
void digest_free(struct digest *digest);
