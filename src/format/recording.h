/* Reads a recording: a directory of files of blocks, possibly damaged or still growing. */
#pragma once

#include "base/error.h"
#include "base/team.h"
#include "format/block.h"
#include "format/decode.h"

struct recording;

/* A recording that opens is within these, which are 64 times a job of 16,384 ranks. */
enum {
    RANK_LIMIT = 1 << 20,   /* for both `rank` and `size` of a rank row */
    WRITER_LIMIT = 1 << 20, /* of each kind */
};

/* What could not be read. */
struct damage {
    uint64_t bytes;  /* that belong to no whole block */
    uint64_t blocks; /* that are malformed, or missing from a writer's sequence */
};

/* Whether the directory has any of the files of a recording. */
bool recording_is_at(const char *directory);

/* Null if the directory is no recording, cannot be read, has a newer format or is past a limit. */
struct recording *recording_open(const char *directory, struct error *error);
void recording_close(struct recording *recording);

/*
 * The same for every task of a team at once, and all fail alike. Each opens only its share of the
 * files. It knows all writers and their digests, but may read only the processes of its share.
 */
struct recording *recording_open_with(const struct team *team, const char *directory,
                                      struct error *error);
const struct team *recording_team(const struct recording *recording);

/* The task whose share a process is in. */
size_t recording_task(const struct recording *recording, size_t writer);

/*
 * Every task calls this, or none. Task 0 returns at once, and from then on may read any process.
 * The others read for it, and return when it closes the recording.
 */
void recording_hand_over(struct recording *recording);

const char *recording_directory(const struct recording *recording);
struct damage recording_damage(const struct recording *recording);

/* Writers of a kind are numbered from 0. */
size_t recording_writers(const struct recording *recording, enum block_kind kind);

/* All that one writer wrote. Texts are never null, and last until `stream_free`. */
struct stream {
    struct tables tables;
    ARRAY(nanoseconds) window_starts; /* one for each window row */
    nanoseconds start_ns, end_ns;
    ARRAY(uint8_t *) buffers;
};

/*
 * Windows own exactly the activity rows, and these the usage rows. `end` is from the last block
 * alone. Blocks that fail to decode are left out and counted as damage. Any thread may read.
 */
void recording_read(struct recording *recording, enum block_kind kind, size_t writer,
                    struct stream *stream);
/* The same for a process, and quicker for a lesser extent. */
void recording_read_process(struct recording *recording, size_t writer, enum extent extent,
                            struct stream *stream);

/* The same for some tables alone. Blocks that have none of them are not read, and cost nothing. */
void recording_read_tables(struct recording *recording, size_t writer, table_set wanted,
                           struct stream *stream);

/*
 * What was noted of a process when the recording was opened, so no file is read and any task may
 * ask. It lacks the tables that follow time, which digest.c lists, and the later `clock` rows. Each
 * fragment has one `total`. Where only the last row about a thing counts, others may be missing.
 */
void recording_read_digest(const struct recording *recording, size_t writer, struct stream *stream);

/* Removes the rows and keeps their memory. */
void stream_clear(struct stream *stream);
void stream_free(struct stream *stream);
