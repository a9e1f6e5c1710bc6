/*
 * Arithmetic on whole columns, with the results that SQLite gives for each row. A formula is a
 * list of terms, each of which may use those before it.
 */
#pragma once

#include "base/parcel.h"
#include "base/statistics.h"
#include "query/rows.h"

enum operation {
    TERM_CONSTANT, /* `value` */
    TERM_COLUMN,   /* number `value` */
    TERM_LOOKUP,   /* the number that a text picks from the list; NULL picks the last */
    TERM_IN,       /* the list, which is sorted */
    TERM_IS_NULL,
    TERM_NOT,
    TERM_ABS,
    TERM_TRUNCATE,
    TERM_FLOOR,
    TERM_CEILING,
    TERM_SNAP, /* some number that rounds to the same multiple of 1/`value`, mostly that multiple */
    TERM_COARSEN, /* towards 0, to a few digits */
    TERM_ADD,     /* from here on they have two operands */
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_REMAINDER,
    TERM_LESS,
    TERM_AT_MOST,
    TERM_EQUAL,
    TERM_AND,
    TERM_OR,
    TERM_CHOOSE, /* b if a is true, else c */
};

/* What a term's values are when they are not NULL. A choice has the union of its branches'. */
enum number_type {
    NUMBER_NONE = 0,
    NUMBER_INTEGER = 1,
    NUMBER_REAL = 2,
    NUMBER_MIXED = 3,
};

typedef uint32_t term_id;

struct term {
    enum operation operation;
    enum number_type type;
    term_id a, b, c;
    uint32_t first, count; /* its list, in `numbers` */
    double value;
};

/* Zeroed, it is empty and lets all rows pass. */
struct formula {
    ARRAY(struct term) terms;
    ARRAY(double) numbers;
    bool has_filter;
    term_id filter;
};

/* An equal term that is there already is used again. */
term_id formula_add(struct formula *formula, struct term term);
term_id formula_constant(struct formula *formula, enum number_type type, double value);
term_id formula_column(struct formula *formula, enum number_type type, size_t column);
term_id formula_test(struct formula *formula, enum operation operation, term_id a, term_id b);

/* Adds a term whose list is the numbers appended since there were `first`. */
term_id formula_add_list(struct formula *formula, struct term term, size_t first);

/* Only rows for which this is true pass, too. */
void formula_require(struct formula *formula, term_id condition);

column_set formula_columns(const struct formula *formula);
void formula_pack(const struct formula *formula, struct parcel *parcel);
struct formula formula_unpack(struct parcel *parcel);
void formula_free(struct formula *formula);

/* What is known of some rows: the cells of these columns are NULL or in the closed intervals. */
struct box {
    column_set known;
    struct interval cells[MOST_COLUMNS];
};

static inline void box_set(struct box *box, size_t column, double least, double most)
{
    box->known |= COLUMN_BIT(column);
    box->cells[column] = (struct interval){least, most};
}

/* False only if none of them can pass. */
bool formula_admits(const struct formula *formula, const struct box *box);

/* What TERM_COARSEN takes off a number is less than this share of the rest. */
#define COARSENESS 0x1p-8

/* Rows worked on at a time: few enough for all terms to stay in the cache. */
enum {
    TILE = 512
};

/* The values of each term for some rows. Zeroed at first, and used for one formula only. */
struct tile {
    const double **values;
    double *room;
};

/* For up to TILE rows. Returns false if an integer grew past WHOLE_LIMIT. */
bool formula_evaluate(const struct formula *formula, const struct rows *rows, size_t first,
                      size_t count, struct tile *tile);

/* Lists which of the rows just evaluated pass, counting from `first`. Returns how many. */
size_t formula_passing(const struct formula *formula, const struct tile *tile, size_t first,
                       size_t count, uint32_t *passing);
void tile_free(struct tile *tile);
