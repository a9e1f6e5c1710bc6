/* Where each writer's blocks lie in an open recording. For the reader's own files alone. */
#pragma once

#include "format/digest.h"
#include "format/recording.h"

#include <pthread.h>

enum {
    KINDS = BLOCK_SYMBOLS + 1
};

/* Of a block, with its header. */
struct place {
    uint64_t offset, size;
    table_set tables;
};

typedef ARRAY(struct place) place_list;

/* A writer only ever appends to one file, so its blocks lie there in order. */
struct writer {
    struct extents {
        size_t file;
        nanoseconds start_ns, end_ns;
        table_set tables; /* that any of its blocks has */
        uint64_t bytes;
    } all;
    struct digest digest;
    place_list places; /* of a process, and only in the task that has its file */
    uint64_t next_sequence;
    uint64_t unreadable; /* blocks that were found and then failed to read */
};

typedef ARRAY(struct writer) writer_list;

struct file {
    char *path;
    uint64_t size; /* when it was listed */
    size_t task;   /* the only one that opens it */
};

struct recording {
    char *directory;
    ARRAY(struct file) files;
    writer_list writers[KINDS];
    struct damage damage; /* without the writers' `unreadable` */

    const struct team *team;
    bool is_served;         /* by the other tasks, to task 0 */
    pthread_mutex_t asking; /* them */
};

/* Fills in the files and the writers. Every task of the team must call it, and all fail alike. */
bool contents_find(struct recording *recording, struct error *error);

/* Reads those of a process's blocks that have a wanted table, and gives their places in `bytes`. */
void contents_load(struct recording *recording, size_t writer, table_set wanted,
                   struct parcel *bytes, place_list *places);

/* The same from the task that has the file. */
void contents_fetch(struct recording *recording, size_t writer, table_set wanted,
                    struct parcel *bytes, place_list *places);

/* Lets the tasks that serve task 0 go. */
void contents_dismiss(struct recording *recording);
