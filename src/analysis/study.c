#include "analysis/workings.h"

#include "base/hash.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *cause_name(enum cause cause)
{
    static const char *const NAMES[] = {
#define CAUSE(constant, name) name,
#include "analysis/causes.def"
#undef CAUSE
    };
    return NAMES[cause];
}

const struct factor_row FACTOR_ROWS[FACTORS] = {
#define FACTOR(constant, parent, name, words) {FACTOR_##parent, name, words},
#include "analysis/factors.def"
#undef FACTOR
};

bool site_is_mpi(const struct site *site)
{
    return strncmp(site->call, "MPI_", strlen("MPI_")) == 0;
}

const char *study_keep(struct study *study, const char *text)
{
    struct workings *workings = study->workings;
    size_t number = index_add(&workings->text_keys, hash_text(text, 0));
    if (number == workings->texts.count)
        *ARRAY_ADD(&workings->texts) = memory_copy_text(text);
    return workings->texts.items[number];
}

struct track *member_track(const struct study *study, const struct member *member, uint64_t lane)
{
    size_t number;
    return index_find(&member->lanes, lane, &number)
               ? &study->workings->tracks.items[member->first_track + number]
               : NULL;
}

struct study *study_open(const char *directory, struct error *error)
{
    return study_open_for(STUDY_REPORT, directory, error);
}

struct study *study_open_for(enum study_purpose purpose, const char *directory, struct error *error)
{
    static void (*const STEPS[])(struct study *) = {
        roster_read,        catalogue_read,    timeline_read,      contention_discount,
        references_compare, slowdowns_explain, steady_faults_find, transfers_judge,
        episodes_grow,      losses_estimate,   findings_gather,    changes_gather,
        hang_trace,         summary_add_up,    zones_add_up,       warnings_raise,
    };
    enum {
        OUTLINE_STEPS = 2
    };
    struct recording *recording = recording_open(directory, error);
    if (!recording)
        return NULL;
    struct study *study = memory_zeroed(1, sizeof *study);
    study->workings = memory_zeroed(1, sizeof *study->workings);
    study->workings->purpose = purpose;
    study->workings->recording = recording;
    study->workings->symbols = symbols_open(recording);
    study->directory = recording_directory(recording);
    for (size_t i = 0; i < (purpose == STUDY_OUTLINE ? OUTLINE_STEPS : COUNT_OF(STEPS)); i++)
        STEPS[i](study);

    /* Someone else's recording is read-only, and its names can be found again next time. */
    struct error ignored;
    if (purpose == STUDY_REPORT)
        symbols_save(study->workings->symbols, &ignored);
    return study;
}

enum run_state study_state(const struct study *study, double now_unix_s)
{
    /* A block comes every 0.8 s or 0.8% of the run, and a file system may show it late. */
    double patience_s = fmax(5, 0.03 * study->wall_s);
    if (study->launch_ended)
        return RUN_ENDED;
    if (!study->ranks.count)
        return RUN_STARTING;
    if (now_unix_s - study->start_unix_s - study->wall_s <= patience_s)
        return RUN_RUNNING; /* or between two steps of a script that no launch encloses */
    return study->complete ? RUN_ENDED : RUN_SILENT;
}

static void free_workings(struct workings *workings, size_t hosts)
{
    FOR_EACH (text, &workings->texts)
        free(*text);
    FOR_EACH (member, &workings->members) {
        index_free(&member->lanes);
        index_free(&member->fragment_ids);
        free(member->fragments.items);
    }
    FOR_EACH (track, &workings->tracks) {
        free(track->groups.items);
        free(track->details.items);
        free(track->cells);
    }
    for (size_t host = 0; workings->foreign && host < hosts; host++)
        free(workings->foreign[host]);
    index_free(&workings->text_keys);
    symbols_close(workings->symbols);
    recording_close(workings->recording);
    void *owned[] = {
        workings->texts.items,      workings->members.items,     workings->tracks.items,
        workings->neighbours.items, workings->foreign,           workings->disturbed,
        workings->episodes.items,   workings->unexplained.items, workings};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

void study_close(struct study *study)
{
    if (!study)
        return;
    free_workings(study->workings, study->hosts.count);
    zones_free(&study->zones);
    FOR_EACH (rank, &study->ranks)
        free(rank->tracks.items);
    FOR_EACH (finding, &study->findings)
        free(finding->ranks.items);
    FOR_EACH (change, &study->changes)
        free(change->ranks.items);
    void *owned[] = {study->awaited.items,      study->deadlock.items,
                     study->modules.items,      study->launch.items,
                     study->command.items,      study->hosts.items,
                     study->ranks.items,        study->findings.items,
                     study->changes.items,      study->warnings.items,
                     study->unfinished.items,   study->calls.items,
                     study->sites.items,        study->top_sites.items,
                     study->computations.items, study};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}
