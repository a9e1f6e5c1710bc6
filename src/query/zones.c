/* The small tables of probed functions and marked regions. */
#include "query/table.h"

#define THREAD_COLUMNS \
    {"name", COLUMN_TEXT, "of the function or region"}, RANK_COLUMN, WORLD_COLUMN, THREAD_COLUMN

static const struct column ZONE_COLUMNS[] = {
    THREAD_COLUMNS,
    {"count", COLUMN_INTEGER, "how often the thread entered it"},
    {"time_s", COLUMN_REAL, "with what it calls"},
    {"self_s", COLUMN_REAL, "outside others of its kind"},
    {0},
};

static const struct column EVENT_COLUMNS[] = {
    THREAD_COLUMNS,
    {"event", COLUMN_TEXT, "such as page-faults"},
    {"value", COLUMN_REAL, "NULL if it could not be counted"},
    {"unit", COLUMN_TEXT, "empty for occurrences"},
    {"scaled", COLUMN_INTEGER, "1 if it was counted part of the time, and so is an estimate"},
    {0},
};

static void add_thread(struct relation *relation, const struct zone *zone,
                       const struct zone_thread *thread, struct rows *rows)
{
    const struct rank *rank = &relation->subject->study->ranks.items[thread->rank];
    const struct zone_figures *figures = &thread->figures;
    double name = cell_text(relation, zone->name);
    if (relation->table->columns == ZONE_COLUMNS)
        ROWS_ADD(rows, name, (double)rank->number, (double)rank->world, (double)thread->lane,
                 (double)figures->count, cell_rounded(figures->time_s),
                 cell_rounded(figures->self_s));
    else
        FOR_EACH (event, &figures->events)
            ROWS_ADD(rows, name, (double)rank->number, (double)rank->world, (double)thread->lane,
                     cell_text(relation, event->name), event->value,
                     cell_text(relation, event->unit), event->is_scaled);
}

static void fill(struct relation *relation, struct rows *rows)
{
    const struct zones *zones = &relation->subject->study->zones;
    bool is_of_regions =
        relation->table == &regions_table || relation->table == &region_events_table;
    FOR_EACH (zone, is_of_regions ? &zones->regions : &zones->functions)
        FOR_EACH (thread, &zone->threads)
            add_thread(relation, zone, thread, rows);
}

const struct table functions_table = {"functions", "Each function of `run --function`, by thread",
                                      ZONE_COLUMNS, NEEDS_ANALYSIS, fill};
const struct table function_events_table = {"function_events", "What was counted in those",
                                            EVENT_COLUMNS, NEEDS_ANALYSIS, fill};
const struct table regions_table = {"regions", "Each region that the program marks, by thread",
                                    ZONE_COLUMNS, NEEDS_ANALYSIS, fill};
const struct table region_events_table = {"region_events", "What was counted in those",
                                          EVENT_COLUMNS, NEEDS_ANALYSIS, fill};
