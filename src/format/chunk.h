/*
 * A chunk: consecutive events of one thread, compressed in columns. It is the body of a block of
 * kind BLOCK_TRACE, and those lie in a file of their own for each host. Encoding never allocates.
 */
#pragma once

#include "format/block.h"

enum {
    CHUNK_EVENTS = 16384,    /* the most in one chunk */
    CHUNK_TRANSFERS = 32768, /* likewise, and so in one event */
    CHUNK_LIMIT = 2 << 20,   /* bytes that hold any chunk with its block's header */
    REQUEST_LIMIT = 1 << 20, /* requests of one process are numbered below this */
};

/* What an MPI call did towards a message or a collective. The values are part of the format. */
enum transfer_kind {
    TRANSFER_SEND = 1,       /* began one; without a request it also completed it */
    TRANSFER_POST = 2,       /* began a receive, whose request is all that is known yet */
    TRANSFER_RECEIVE = 3,    /* completed one; without a request it also began it */
    TRANSFER_PROBE = 4,      /* saw a message and left it */
    TRANSFER_COLLECTIVE = 5, /* these three are like a send, with the number of members as tag */
    TRANSFER_FROM_ROOT = 6,  /* and these two with the root as peer */
    TRANSFER_TO_ROOT = 7,
    TRANSFER_COMPLETE = 8, /* the request of a send or a collective */
    TRANSFER_CANCEL = 9,   /* a request ended without a message */
};

static inline bool transfer_is_collective(uint32_t kind)
{
    return kind >= TRANSFER_COLLECTIVE && kind <= TRANSFER_TO_ROOT;
}

enum {
    WORLD_COMMUNICATOR = 1
};

struct transfer_row {
    uint64_t bytes;
    uint32_t kind;
    uint32_t peer; /* rank in the world, plus one */
    uint32_t tag;
    uint32_t communicator; /* equal for its members, and for no other communicator of theirs */
    uint32_t request;      /* 0 for none; used again once it has ended */
};

/* One tapped call. A thread's events never overlap. */
struct event_row {
    nanoseconds start, end;
    uint64_t bytes;     /* sent */
    uint32_t fragment;  /* as the process's fragment table numbers them */
    uint32_t transfers; /* how many of the chunk's it owns, in order */
};

/* What a chunk covers. It follows the block's header, which gives its time. */
struct chunk_summary {
    uint32_t lane;
    uint16_t events, transfers;
    uint64_t fragments[4]; /* bit `fragment % 256` of each event */
};

static inline void chunk_mark_fragment(uint64_t fragments[4], uint64_t fragment)
{
    fragments[fragment / 64 % 4] |= UINT64_C(1) << fragment % 64;
}

/* In the order in which they are stored, which is part of the format. */
enum chunk_column {
    COLUMN_FRAGMENT,
    COLUMN_GAP, /* from the end of the event before */
    COLUMN_DURATION,
    COLUMN_BYTES,
    COLUMN_TRANSFERS,
    COLUMN_KIND, /* from here on a row is a transfer */
    COLUMN_PEER,
    COLUMN_TAG,
    COLUMN_COMMUNICATOR,
    COLUMN_REQUEST,
    COLUMN_SIZE,
    CHUNK_COLUMNS
};

struct chunk {
    uint32_t lane;
    const struct event_row *events;
    const struct transfer_row *transfers;
    size_t event_count, transfer_count;
};

/* Bytes of memory that `chunk_encode` works in; 0 if Rubato was built without zstd. */
size_t chunk_workspace_size(void);

/*
 * Writes a whole block to `buffer`, of CHUNK_LIMIT bytes, and returns its size or 0. Events are in
 * order and at least one. `workspace` is zeroed at first, and kept between calls.
 */
size_t chunk_encode(uint64_t writer, uint32_t sequence, const struct chunk *chunk, void *workspace,
                    uint8_t *buffer);
