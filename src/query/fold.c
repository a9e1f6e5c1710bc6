#include "query/fold.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/shared.h"
#include "query/exact_sum.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The groups, a task's parcel of them and the result each take up to this, and 512 MB hold all. */
static const size_t MOST_BYTES = 128 << 20;

static const uint64_t GOLDEN = 0x9e3779b97f4a7c15U;

union cell {
    double number;
    uint64_t bits;
};

/* A group is its keys, then these, then its measures. */
enum {
    FIRST_ROW,
    WEIGHT,
    MEASURES,
    SUM_CELLS = sizeof(struct exact_sum) / sizeof(union cell),
};

struct groups {
    size_t keys, width; /* in cells */
    ARRAY(union cell) cells;
    size_t count;
    uint32_t *slots; /* a group's number plus one */
    unsigned slot_bits;
};

struct worker {
    struct rows rows;
    struct batch batch;
    struct tile tile;
    struct groups groups; /* of one part, with a plain double for each sum */
};

struct fold {
    const struct recipe *recipe;
    struct table_scan scan;
    struct worker *workers;
    size_t places[MOST_COLUMNS]; /* of the measures in a group */

    pthread_mutex_t lock;
    struct groups groups;
    bool has_failed;
};

static uint64_t stir(uint64_t hash, uint64_t bits)
{
    return (hash ^ bits ^ bits >> 32) * GOLDEN;
}

static union cell *group_at(const struct groups *groups, size_t number)
{
    return groups->cells.items + number * groups->width;
}

static inline uint32_t *slot_of(const struct groups *groups, const union cell *keys)
{
    uint64_t hash = 0;
    for (size_t key = 0; key < groups->keys; key++)
        hash = stir(hash, keys[key].bits);
    size_t mask = ((size_t)1 << groups->slot_bits) - 1;
    for (size_t at = stir(0, hash) >> (64 - groups->slot_bits);; at = (at + 1) & mask) {
        if (!groups->slots[at])
            return &groups->slots[at];
        const union cell *group = group_at(groups, groups->slots[at] - 1);
        uint64_t difference = 0;
        for (size_t key = 0; key < groups->keys; key++)
            difference |= group[key].bits ^ keys[key].bits;
        if (!difference)
            return &groups->slots[at];
    }
}

static void index_groups(struct groups *groups, unsigned slot_bits)
{
    free(groups->slots);
    groups->slot_bits = slot_bits;
    groups->slots = memory_zeroed((size_t)1 << slot_bits, sizeof *groups->slots);
    for (size_t i = 0; i < groups->count; i++)
        *slot_of(groups, group_at(groups, i)) = (uint32_t)i + 1;
}

static void clear_groups(struct groups *groups, size_t keys, size_t width)
{
    groups->keys = keys;
    groups->width = width;
    groups->count = groups->cells.count = 0;
    index_groups(groups, 10);
}

/* Its other cells are 0. */
static union cell *add_group(struct groups *groups, uint32_t *slot, const union cell *keys)
{
    for (size_t i = 0; i < groups->width; i++)
        ARRAY_ADD(&groups->cells)->bits = i < groups->keys ? keys[i].bits : 0;
    *slot = (uint32_t)++groups->count;
    if (groups->count >> (groups->slot_bits - 1))
        index_groups(groups, groups->slot_bits + 1);
    return group_at(groups, groups->count - 1);
}

static void free_groups(struct groups *groups)
{
    free(groups->cells.items);
    free(groups->slots);
}

static double lower(double kept, double value)
{
    return value < kept || isnan(kept) ? value : kept;
}

static double higher(double kept, double value)
{
    return value > kept || isnan(kept) ? value : kept;
}

/* Finds for each passing row where its group's cells go on after the keys. */
static void find_groups(const struct layout *layout, struct worker *worker, double first,
                        const uint32_t *passing, size_t count, size_t *places)
{
    struct groups *groups = &worker->groups;
    size_t key_count = groups->keys;
    const double *columns[MOST_COLUMNS];
    for (size_t key = 0; key < key_count; key++)
        columns[key] = worker->tile.values[layout->keys[key]];
    for (size_t i = 0; i < count; i++) {
        union cell keys[MOST_COLUMNS];
        for (size_t key = 0; key < key_count; key++)
            keys[key].number = columns[key][passing[i]];
        uint32_t *slot = slot_of(groups, keys);
        size_t number = *slot ? *slot - 1 : groups->count;
        if (!*slot) {
            union cell *rest = add_group(groups, slot, keys) + groups->keys;
            rest[FIRST_ROW].number = first + passing[i];
            for (size_t measure = 0; measure < layout->measure_count; measure++)
                if (layout->measures[measure].kind >= MEASURE_LEAST)
                    rest[MEASURES + measure].number = NAN;
        }
        places[i] = number * groups->width + groups->keys;
        groups->cells.items[places[i] + WEIGHT].bits++;
    }
}

#define EACH_VALUE(statement)                 \
    for (size_t i = 0; i < count; i++) {      \
        double value = values[passing[i]];    \
        union cell *cell = &cells[places[i]]; \
        statement;                            \
    }

/* Returns the sum of the sizes of what was summed. */
static double take_values(enum measure_kind kind, const double *values, const uint32_t *passing,
                          size_t count, union cell *cells, const size_t *places)
{
    double size = 0;
    if (kind == MEASURE_COUNT)
        EACH_VALUE(cell->bits += isnan(value) ? 0U : 1U)
    else if (kind == MEASURE_SUM)
        EACH_VALUE(if (!isnan(value))(cell->number += value, size += fabs(value)))
    else if (kind == MEASURE_LEAST)
        EACH_VALUE(cell->number = lower(cell->number, value))
    else
        EACH_VALUE(cell->number = higher(cell->number, value))
    return size;
}

static bool is_exact(const struct recipe *recipe, size_t measure, double sum)
{
    term_id term = recipe->layout.measures[measure].term;
    return fabs(sum) <
           (recipe->formula.terms.items[term].type == NUMBER_REAL ? INFINITY : WHOLE_LIMIT);
}

static bool fold_rows(const struct recipe *recipe, struct worker *worker)
{
    const struct layout *layout = &recipe->layout;
    const struct rows *rows = &worker->rows;
    clear_groups(&worker->groups, layout->key_count,
                 layout->key_count + MEASURES + layout->measure_count);
    double sizes[MOST_COLUMNS] = {0};
    for (size_t first = 0; first < rows->count; first += TILE) {
        size_t count = lesser(TILE, rows->count - first);
        if (!formula_evaluate(&recipe->formula, rows, first, count, &worker->tile))
            return false;
        uint32_t passing[TILE];
        size_t places[TILE];
        count = formula_passing(&recipe->formula, &worker->tile, 0, count, passing);
        find_groups(layout, worker, rows->first + (double)first, passing, count, places);
        for (size_t i = 0; count && i < layout->measure_count; i++) {
            const struct measure *measure = &layout->measures[i];
            sizes[i] += take_values(measure->kind, worker->tile.values[measure->term], passing,
                                    count, worker->groups.cells.items + MEASURES + i, places);
            if (!is_exact(recipe, i, sizes[i]))
                return false;
        }
    }
    return true;
}

/* `group` is one of a part, or else one of another task's fold. */
static void merge_group(struct fold *fold, const union cell *group, bool is_of_part)
{
    const struct layout *layout = &fold->recipe->layout;
    struct groups *groups = &fold->groups;
    uint32_t *slot = slot_of(groups, group);
    bool is_new = !*slot;
    if (is_new && (groups->cells.count + groups->width) * sizeof *group > MOST_BYTES) {
        POST(fold->has_failed, true);
        return;
    }
    union cell *kept = is_new ? add_group(groups, slot, group) : group_at(groups, *slot - 1);
    size_t first = groups->keys + FIRST_ROW;
    kept[first].number = lower(is_new ? NAN : kept[first].number, group[first].number);
    kept[groups->keys + WEIGHT].bits += group[groups->keys + WEIGHT].bits;
    for (size_t i = 0; i < layout->measure_count; i++) {
        union cell *to = &kept[fold->places[i]];
        const union cell *from = &group[is_of_part ? groups->keys + MEASURES + i : fold->places[i]];
        enum measure_kind kind = layout->measures[i].kind;
        if (kind == MEASURE_COUNT) {
            to->bits += from->bits;
        } else if (kind == MEASURE_SUM) {
            struct exact_sum sum, other = {0};
            memcpy(&sum, to, sizeof sum);
            if (is_of_part)
                exact_sum_add(&other, from->number);
            else
                memcpy(&other, from, sizeof other);
            exact_sum_merge(&sum, &other);
            memcpy(to, &sum, sizeof sum);
        } else {
            to->number =
                (kind == MEASURE_LEAST ? lower : higher)(is_new ? NAN : to->number, from->number);
        }
    }
}

/* Returns false if there is no more to do. */
static bool fold_part(struct fold *fold, size_t part, struct worker *worker)
{
    if (PEEK(fold->has_failed) ||
        !table_scan_read(&fold->scan, part, &worker->rows, &worker->batch))
        return false;
    if (!fold_rows(fold->recipe, worker)) {
        POST(fold->has_failed, true);
        return false;
    }
    pthread_mutex_lock(&fold->lock);
    for (size_t i = 0; i < worker->groups.count; i++)
        merge_group(fold, group_at(&worker->groups, i), true);
    pthread_mutex_unlock(&fold->lock);
    table_scan_advance(&fold->scan);
    return true;
}

static void fold_item(void *context, size_t part, size_t worker)
{
    struct fold *fold = context;
    fold_part(fold, part, &fold->workers[worker]);
}

static void fold_parts(struct fold *fold)
{
    fold->workers = memory_zeroed(parallel_workers(), sizeof *fold->workers);
    table_scan_begin(&fold->scan, "Summing");
    if (fold->scan.relation->table->is_serial) {
        for (size_t part = 0; part < fold->scan.parts && fold_part(fold, part, fold->workers);)
            part++;
    } else {
        parallel_for(fold->scan.parts, fold_item, fold);
    }
    table_scan_end(&fold->scan);
    for (size_t i = 0; i < parallel_workers(); i++) {
        rows_free(&fold->workers[i].rows);
        batch_free(&fold->workers[i].batch);
        tile_free(&fold->workers[i].tile);
        free_groups(&fold->workers[i].groups);
    }
    free(fold->workers);
}

struct fold *fold_share(struct relation *relation, const struct recipe *recipe, size_t task,
                        size_t tasks)
{
    struct fold *fold = memory_zeroed(1, sizeof *fold);
    *fold =
        (struct fold){recipe,
                      {relation, formula_columns(&recipe->formula), &recipe->formula, task, tasks},
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t width = recipe->layout.key_count + MEASURES;
    for (size_t i = 0; i < recipe->layout.measure_count; i++) {
        fold->places[i] = width;
        width += recipe->layout.measures[i].kind == MEASURE_SUM ? SUM_CELLS : 1;
    }
    clear_groups(&fold->groups, recipe->layout.key_count, width);
    fold_parts(fold);
    return fold;
}

void fold_pack(const struct fold *fold, struct parcel *parcel)
{
    bool has_failed = !fold || fold->has_failed;
    parcel_put_number(parcel, has_failed);
    parcel_put_number(parcel, has_failed ? 0 : fold->groups.count);
    if (!has_failed)
        parcel_put(parcel, fold->groups.cells.items, fold->groups.cells.count * sizeof(union cell));
}

void fold_merge(struct fold *fold, struct parcel *parcel)
{
    fold->has_failed |= parcel_take_number(parcel) != 0;
    for (uint64_t left = parcel_take_number(parcel); left; left--) {
        union cell group[MEASURES + MOST_COLUMNS * (1 + SUM_CELLS)];
        parcel_take(parcel, group, fold->groups.width * sizeof *group);
        merge_group(fold, group, false);
    }
}

static int by_first_row(const void *a, const void *b, void *context)
{
    const struct groups *groups = context;
    return ORDER(group_at(groups, *(const uint32_t *)a)[groups->keys + FIRST_ROW].number,
                 group_at(groups, *(const uint32_t *)b)[groups->keys + FIRST_ROW].number);
}

static bool add_result(const struct fold *fold, const union cell *group,
                       const struct fold_columns *columns, struct rows *rows)
{
    const struct layout *layout = &fold->recipe->layout;
    double cells[MOST_COLUMNS] = {0};
    for (size_t key = 0; key < layout->key_count; key++)
        cells[columns->keys[key]] = group[key].number;
    cells[columns->weight] = (double)group[layout->key_count + WEIGHT].bits;
    for (size_t i = 0; i < layout->measure_count; i++) {
        const union cell *cell = &group[fold->places[i]];
        double *result = &cells[columns->measures[i]];
        *result = layout->measures[i].kind == MEASURE_COUNT ? (double)cell->bits : cell->number;
        if (layout->measures[i].kind != MEASURE_SUM)
            continue;
        struct exact_sum sum;
        memcpy(&sum, cell, sizeof sum);
        *result = exact_sum_value(&sum);
        if (!is_exact(fold->recipe, i, *result))
            return false;
    }
    rows_add(rows, cells, COUNT_OF(cells));
    return true;
}

bool fold_result(const struct fold *fold, const struct fold_columns *columns, struct rows *rows)
{
    if (fold->has_failed)
        return false;
    struct groups groups = fold->groups;
    uint32_t *order = memory_zeroed(groups.count, sizeof *order);
    for (uint32_t i = 0; i < groups.count; i++)
        order[i] = i;
    qsort_r(order, groups.count, sizeof *order, by_first_row, &groups);
    bool done = true;
    for (size_t i = 0; done && i < groups.count; i++)
        done = add_result(fold, group_at(&groups, order[i]), columns, rows);
    free(order);
    return done;
}

void fold_free(struct fold *fold)
{
    if (fold)
        free_groups(&fold->groups);
    free(fold);
}
