/*
 * Folds a large table: all rows with equal keys become one, which holds their number and some
 * sums and extremes. Threads and tasks each fold some parts, and the result is the same to the
 * last bit however many there are.
 */
#pragma once

#include "query/table.h"

/* Of the values that are not NULL. */
enum measure_kind {
    MEASURE_COUNT,
    MEASURE_SUM,
    MEASURE_LEAST,
    MEASURE_MOST,
};

struct measure {
    enum measure_kind kind;
    term_id term;
};

struct recipe {
    struct formula formula;
    struct layout {
        size_t key_count, measure_count;
        term_id keys[MOST_COLUMNS];
        struct measure measures[MOST_COLUMNS];
    } layout;
};

struct fold;

/* Folds one task's share. The recipe must outlast the fold. */
struct fold *fold_share(struct relation *relation, const struct recipe *recipe, size_t task,
                        size_t tasks);

/* For another task to merge into its own. A null fold packs as one that failed. */
void fold_pack(const struct fold *fold, struct parcel *parcel);
void fold_merge(struct fold *fold, struct parcel *parcel);

/* Where the keys, the measures and the number of rows go among the columns of the result. */
struct fold_columns {
    size_t keys[MOST_COLUMNS], measures[MOST_COLUMNS], weight;
};

/*
 * Gives the groups in the order of their first rows. Returns false if there were too many to keep,
 * or a number grew too large to be exact.
 */
bool fold_result(const struct fold *fold, const struct fold_columns *columns, struct rows *rows);
void fold_free(struct fold *fold);
