#include "query/table.h"

#include "base/memory.h"
#include "base/progress.h"
#include "base/shared.h"

#include <stdlib.h>

const struct table *const TABLES[] = {
#define TABLE(name) &name##_table,
#include "query/tables.def"
#undef TABLE
    NULL};

const char *column_type_name(enum column_type type)
{
    return type == COLUMN_INTEGER ? "INTEGER" : type == COLUMN_TEXT ? "TEXT" : "REAL";
}

size_t table_width(const struct table *table)
{
    size_t width = 0;
    while (table->columns[width].name)
        width++;
    return width;
}

unsigned table_needs(const struct table *table, column_set columns)
{
    unsigned needs = table->needs;
    for (size_t column = 0; table->columns[column].name; column++)
        if (columns & COLUMN_BIT(column))
            needs |= table->columns[column].needs;
    return needs;
}

char *site_call(const struct site *site)
{
    const char *mark = site->kind == CALL_ZONE_ENTRY  ? "start of "
                       : site->kind == CALL_ZONE_EXIT ? "end of "
                                                      : "";
    return memory_format("%s%s", mark, site->call);
}

void relation_open(struct relation *relation)
{
    if (relation->calls)
        return;
    const struct study *study = relation->subject->study;
    relation->calls = memory_zeroed(study->sites.count, sizeof *relation->calls);
    for (size_t site = 0; site < study->sites.count; site++) {
        char *call = site_call(&study->sites.items[site]);
        relation->calls[site] = dictionary_add(&relation->dictionary, call);
        free(call);
    }
    if (relation->table->list_texts)
        relation->table->list_texts(relation);
}

void relation_close(struct relation *relation)
{
    dictionary_free(&relation->dictionary);
    free(relation->calls);
    relation->calls = NULL;
}

bool table_scan_owns(const struct table_scan *scan, size_t thing, size_t things, size_t part,
                     size_t parts)
{
    return scaled(thing * parts + part, scan->tasks, things * parts) == scan->task;
}

double first_ordinal(size_t thing, size_t things)
{
    return (double)thing * floor(WHOLE_LIMIT / (double)things);
}

bool table_scan_admits_rank(const struct table_scan *scan, size_t rank, size_t rank_column,
                            size_t world_column, struct box *box)
{
    const struct rank *known = &scan->relation->subject->study->ranks.items[rank];
    box_set(box, rank_column, (double)known->number, (double)known->number);
    box_set(box, world_column, (double)known->world, (double)known->world);
    return formula_admits(scan->formula, box);
}

void table_scan_begin(struct table_scan *scan, const char *stage)
{
    relation_open(scan->relation);
    scan->relation->table->begin(scan);
    scan->is_quiet |= scan->relation->table->is_serial;
    if (!scan->is_quiet)
        progress_begin(stage, scan->parts);
}

bool table_scan_read(struct table_scan *scan, size_t part, struct rows *rows, struct batch *batch)
{
    if (rows->wanted != scan->wanted) {
        rows_free(rows);
        rows->wanted = scan->wanted;
    }
    rows->count = 0;
    if (!scan->relation->table->read(scan, part, rows, batch))
        return false;
    ADD_SHARED(scan->relation->parts_read, 1);
    return true;
}

void table_scan_advance(const struct table_scan *scan)
{
    if (!scan->is_quiet)
        progress_advance(1);
}

void table_scan_end(struct table_scan *scan)
{
    scan->relation->table->end(scan);
    if (!scan->is_quiet)
        progress_end();
}
