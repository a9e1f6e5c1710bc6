/* The recording of one `rubato run`: choosing and claiming it, and its blocks about the launch. */
#pragma once

#include "base/error.h"
#include "format/block.h"

struct output {
    char *directory; /* absolute */
    uint64_t run;
    bool is_rank; /* one of several that a launcher started */
    bool leads;   /* alone or rank 0: it waits for the program and finishes the recording */
    bool existed; /* as an empty directory of the user's */
    struct block block;
    struct launch_row launch;
};

/* `named` and `store` may be null. After success the caller frees `directory`. */
bool output_claim(struct output *output, const char *named, const char *store, const char *program,
                  struct error *error);

/* `note` may be null, and must last until `output_end`. */
bool output_begin(struct output *output, char **words, const char *note, struct error *error);

/* `status` is as waitpid gives it. */
bool output_end(struct output *output, int status, struct error *error);

/* Takes the recording back if no process has written to it, and says whether it did. */
bool output_discard(const struct output *output);
