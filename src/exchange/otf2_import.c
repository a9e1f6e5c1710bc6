/* Locations are read apart from each other, so each core imports one process at a time. */
#include "exchange/otf2_import.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/shared.h"
#include "base/text.h"
#include "exchange/otf2_thread.h"
#include "format/claim.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A process's locations, with its rank's own first. */
typedef ARRAY(const struct otf2_location *) location_list;

struct import {
    struct otf2_definitions definitions;
    const char *directory;
    ARRAY(location_list) processes; /* by rank */
    uint64_t failures, imported;
    struct error *error; /* of the first failure */
};

/* Returns how many locations belong to none. */
static size_t gather_processes(struct import *import)
{
    const struct otf2_definitions *definitions = &import->definitions;
    struct index groups = {0}, placed = {0};
    ARRAY(size_t) owners = {0}; /* the process of each of those groups */
    FOR_EACH (rank, &definitions->ranks) {
        const struct otf2_location *location = DEFINITION(&definitions->locations, *rank);
        location_list *process = ARRAY_ADD(&import->processes);
        size_t count = placed.count;
        if (!location || index_add(&placed, *rank) < count)
            continue;
        *ARRAY_ADD(process) = location;
        if (index_add(&groups, location->group) == owners.count)
            *ARRAY_ADD(&owners) = import->processes.count - 1;
    }
    size_t left_out = 0, number;
    FOR_EACH (location, &definitions->locations.all) {
        if (index_find(&placed, location->self, &number))
            continue;
        if (location->is_thread && !definitions->ranks.count &&
            index_add(&groups, location->group) == owners.count) {
            *ARRAY_ADD(&owners) = import->processes.count;
            ARRAY_ADD(&import->processes)->count = 0;
        }
        if (location->is_thread && index_find(&groups, location->group, &number) && owners.items)
            *ARRAY_ADD(&import->processes.items[owners.items[number]]) = location;
        else
            left_out++;
    }
    index_free(&groups);
    index_free(&placed);
    free(owners.items);
    return left_out;
}

struct whereabouts {
    char host[HOST_NAME_MAX + 1];
    const char *program; /* or null */
};

/* EZTrace's one node, which is its own class, is named after the program and not after a host. */
static struct whereabouts locate(const struct otf2_definitions *definitions,
                                 const struct otf2_location *location)
{
    const OTF2_SystemTreeNodeRef *parent = DEFINITION(&definitions->parents, location->group);
    const struct otf2_node *node = parent ? DEFINITION(&definitions->nodes, *parent) : NULL;
    const char *name = node ? otf2_string(definitions, node->name) : "";
    struct whereabouts found = {"unknown"};
    if (name[0] && node->name == node->class_name)
        found.program = name;
    else if (name[0])
        snprintf(found.host, sizeof found.host, "%s", name);
    return found;
}

static bool finish_process(struct otf2_process *process, const struct whereabouts *whereabouts,
                           struct error *error)
{
    const struct otf2_definitions *definitions = process->definitions;
    if (!process->command.count)
        ARRAY_ADD(&process->command)->text =
            whereabouts->program ? whereabouts->program : text_basename(definitions->anchor);
    struct process_row row = {
        .pid = process->pid,
        .host = whereabouts->host,
        .name = text_basename(process->command.items[0].text),
        .start_ns = process->start,
        .launcher_rank = process->rank + 1,
        .counters = "the trace was imported",
        .imported_from = definitions->tool,
        .unended_receives = process->unended_receives,
    };
    struct rank_row rank = {process->rank, definitions->ranks.count,
                            .ready_ns = process->ready ? process->ready : process->start};
    struct clock_row clock = {FIRST_TICK_NS, definitions->unix_ns};
    struct end_row end = {END_EXIT};
    struct tables identity = {
        .argument = {process->command.items, process->command.count},
        .process = {&row, 1},
        .rank = {&rank, definitions->ranks.count > 0},
        .clock = {&clock, 1},
        .zone = process->functions.tables.zone,
        .zone_total = process->functions.tables.zone_total,
        .end = {&end, !process->is_cut_short},
    };
    return transcript_end(process->transcript, &identity, error);
}

static bool read_threads(struct import *import, struct otf2_process *process, struct error *error)
{
    FOR_EACH (location, &import->processes.items[process->rank]) {
        const char *failure = otf2_thread_import(process, *location);
        if (failure)
            return error_set(error, "cannot read the events of location %" PRIu64 " (%s) of %s: %s",
                             (*location)->self,
                             otf2_string(process->definitions, (*location)->name),
                             process->definitions->anchor, failure);
    }
    return true;
}

static void import_process(void *context, size_t rank, size_t worker)
{
    (void)worker;
    struct import *import = context;
    const location_list *locations = &import->processes.items[rank];
    if (!locations->count || PEEK(import->failures))
        return;
    struct whereabouts whereabouts = locate(&import->definitions, locations->items[0]);
    struct otf2_process process = {&import->definitions, rank,
                                   transcript_begin(import->directory, whereabouts.host, rank + 1)};
    struct error error;
    bool done = read_threads(import, &process, &error);
    if (done && process.lanes)
        done = finish_process(&process, &whereabouts, &error);
    else
        transcript_end(process.transcript, NULL, &error);
    if (!done && ADD_SHARED(import->failures, 1) == 1)
        *import->error = error;
    ADD_SHARED(import->imported, process.lanes > 0);
    index_free(&process.site_keys);
    function_times_free(&process.functions);
    free(process.sites.items);
    free(process.command.items);
}

static bool import_processes(struct import *import)
{
    const char *anchor = import->definitions.anchor;
    uint64_t bytes = 0;
    FOR_EACH (process, &import->processes)
        FOR_EACH (location, process)
            bytes += otf2_thread_size(&import->definitions, (*location)->self);
    struct claim claim = {hash_text(anchor, (uint64_t)time(NULL)) | 1};
    if (!claim_directory(import->directory, claim, import->error))
        return false;
    progress_begin("Importing", bytes);
    parallel_for(import->processes.count, import_process, import);
    progress_end();
    return !import->failures &&
           (import->imported || error_set(import->error, "%s holds no thread's events", anchor));
}

bool otf2_import(const char *anchor, const char *directory, size_t *left_out, struct error *error)
{
    if (!chunk_workspace_size())
        return error_set(error, "cannot import: this Rubato was built without zstd");
    struct import import = {.directory = directory, .error = error};
    bool done = otf2_definitions_read(anchor, &import.definitions, error);
    if (done) {
        *left_out = gather_processes(&import);
        done = import_processes(&import);
    }
    FOR_EACH (process, &import.processes)
        free(process->items);
    free(import.processes.items);
    otf2_definitions_free(&import.definitions);
    return done;
}
