/* The table of counter samples, whose parts are the processes. */
#include "query/table.h"

#include "analysis/listing.h"
#include "analysis/sampling.h"
#include "base/text.h"

#include <stdlib.h>

static const struct column COLUMNS[] = {
    RANK_COLUMN,
    WORLD_COLUMN,
    {"thread", COLUMN_INTEGER, "within its rank, from 0; NULL for what belongs to no thread"},
    {"event", COLUMN_TEXT, "its name"},
    {"request", COLUMN_TEXT, "the item of --event, with its prefixes"},
    {"time_s", COLUMN_MOMENT, "from the start of the run"},
    {"value", COLUMN_REAL, "the count so far, or a level as it stood"},
    {"increase", COLUMN_REAL, "since the thread's sample before, or since 0"},
    {"interval_s", COLUMN_REAL, "since the thread's sample before"},
    {"task", COLUMN_TEXT, "the MPI call, function or region that had just ended, if any"},
    {"socket", COLUMN_INTEGER, "where the thread was"},
    {"core", COLUMN_INTEGER, "counted over the host"},
    {"cpu", COLUMN_INTEGER, "as the system numbers it"},
    {0},
};

static void add_text(void *dictionary, const char *text)
{
    dictionary_add(dictionary, text);
}

static void list_texts(struct relation *relation)
{
    const struct study *study = relation->subject->study;
    FOR_EACH (event, &study->sampled) {
        dictionary_add(&relation->dictionary, event->name);
        dictionary_add(&relation->dictionary, event->request);
    }
    sampling_tasks(study, add_text, &relation->dictionary);
}

/* Finds the cell of a text by its address, so that each is checked and hashed once. */
struct known_texts {
    const struct dictionary *dictionary;
    struct index addresses;
    ARRAY(double) cells;
};

static double cell_of(struct known_texts *known, const char *text)
{
    size_t number = index_add(&known->addresses, (uintptr_t)text);
    if (number >= known->cells.count) {
        char *valid = text ? text_valid(text) : NULL;
        *ARRAY_ADD(&known->cells) = dictionary_find(known->dictionary, valid);
        free(valid);
    }
    return known->cells.items[number];
}

static bool read_process(struct table_scan *scan, size_t part, struct rows *rows,
                         __attribute__((unused)) struct batch *batch)
{
    const struct study *study = scan->relation->subject->study;
    size_t process = ((const number_list *)scan->state)->items[part];
    struct known_texts known = {&scan->relation->dictionary};
    struct sample_cursor *cursor = sample_cursor_open(study, process);
    rows->first = first_ordinal(process, listing_processes(study));
    for (struct counter_sample sample; sample_cursor_next(cursor, &sample);) {
        const struct rank *rank = &study->ranks.items[sample.rank];
        const struct sampled_event *event = &study->sampled.items[sample.event];
        double cells[] = {(double)rank->number,
                          (double)rank->world,
                          cell_if(sample.thread >= 0, (double)sample.thread),
                          cell_of(&known, event->name),
                          cell_of(&known, event->request),
                          cell_rounded(sample.time_s),
                          sample.value,
                          sample.increase,
                          cell_rounded(sample.interval_s),
                          cell_of(&known, sample.task),
                          cell_if(sample.socket >= 0, sample.socket),
                          cell_if(sample.core >= 0, sample.core),
                          cell_if(sample.cpu >= 0, sample.cpu)};
        rows_add(rows, cells, COUNT_OF(cells));
    }
    sample_cursor_close(cursor);
    index_free(&known.addresses);
    free(known.cells.items);
    return true;
}

const struct table samples_table = {"samples",
                                    "Each sample of a counter that `run --event` took",
                                    COLUMNS,
                                    .list_texts = list_texts,
                                    .begin = table_begin_processes,
                                    .read = read_process,
                                    .end = table_end_processes};
