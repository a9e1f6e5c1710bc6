/* A study, in structures that stay as they are from one release to the next. */
#include "workings.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static _Thread_local struct error failure;

const char *rubato_error(void)
{
    return failure.message;
}

static void describe_parts(rubato_reader *reader)
{
    const struct study *study = reader->study;
    FOR_EACH (word, &study->command)
        *ARRAY_ADD(&reader->command) = *word;
    *ARRAY_ADD(&reader->command) = NULL;
    FOR_EACH (rank, &study->ranks)
        *ARRAY_ADD(&reader->ranks) = (struct rubato_rank){
            rank->world, rank->number, study->hosts.items[rank->host], rank->tracks.count};
    FOR_EACH (site, &study->sites)
        *ARRAY_ADD(&reader->sites) = (struct rubato_site){
            .call = site->call,
            .function = site->location.function,
            .file = site->location.file,
            .module = site->location.module,
            .line = site->location.line,
            .count = site->count,
            .bytes = site->bytes,
            .time_s = site->time_s,
            .is_call = site->kind != CALL_NONE && !call_is_zone(site->kind),
            .has_bytes = study_knows_bytes(study, site->kind, site->bytes, site->unsized),
            .is_start = site->kind == CALL_ZONE_ENTRY,
            .is_end = site->kind == CALL_ZONE_EXIT,
        };
    FOR_EACH (finding, &study->findings)
        *ARRAY_ADD(&reader->findings) = (struct rubato_finding){cause_name(finding->cause),
                                                                finding->culprit.name,
                                                                finding->ranks.items,
                                                                finding->ranks.count,
                                                                finding->when.start,
                                                                finding->when.end,
                                                                finding->lost_s};
    FOR_EACH (warning, &study->warnings)
        *ARRAY_ADD(&reader->warnings) = (struct rubato_warning){warning->kind, warning->message};
}

static struct study *open_study(const char *directory, unsigned flags)
{
    if (directory && !(flags & ~RUBATO_ANALYSE))
        return study_open_for(flags ? STUDY_REPORT : STUDY_OUTLINE, directory, &failure);
    error_set(&failure,
              directory ? "the flags ask for a newer librubato-reader" : "no recording was named");
    return NULL;
}

rubato_reader *rubato_reader_open(const char *directory, unsigned flags)
{
    struct study *study = open_study(directory, flags);
    if (!study)
        return NULL;
    rubato_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->study = study;
    describe_parts(reader);
    bool is_judged =
        flags && study->ranks.count && (!study->imported_from || study->findings.count);
    reader->run = (struct rubato_run){
        .command = reader->command.items,
        .start_unix_s = study->start_unix_s,
        .wall_s = study->wall_s,
        .lost_s = is_judged ? study->lost_s : NAN,
        .complete = study->complete,
        .has_trace = trace_is_in(study),
        .ranks = reader->ranks.count,
        .sites = reader->sites.count,
        .findings = reader->findings.count,
        .warnings = reader->warnings.count,
    };
    return reader;
}

void rubato_reader_close(rubato_reader *reader)
{
    if (!reader)
        return;
    trace_close(reader->trace);
    study_close(reader->study);
    free(reader->command.items);
    free(reader->ranks.items);
    free(reader->sites.items);
    free(reader->findings.items);
    free(reader->warnings.items);
    free(reader);
}

/* Without a reader, the reason is still that for which it could not be opened. */
struct trace *reader_trace(rubato_reader *reader)
{
    if (reader && !reader->trace)
        reader->trace = trace_open(reader->study, &failure);
    return reader ? reader->trace : NULL;
}

#define ITEM(array, number) ((number) < (array).count ? &(array).items[number] : NULL)

const struct rubato_run *rubato_reader_run(const rubato_reader *reader)
{
    return &reader->run;
}

const struct rubato_rank *rubato_reader_rank(const rubato_reader *reader, size_t rank)
{
    return ITEM(reader->ranks, rank);
}

const struct rubato_site *rubato_reader_site(const rubato_reader *reader, size_t site)
{
    return ITEM(reader->sites, site);
}

const struct rubato_finding *rubato_reader_finding(const rubato_reader *reader, size_t finding)
{
    return ITEM(reader->findings, finding);
}

const struct rubato_warning *rubato_reader_warning(const rubato_reader *reader, size_t warning)
{
    return ITEM(reader->warnings, warning);
}

uint64_t rubato_reader_lost_events(const rubato_reader *reader)
{
    return reader->trace ? trace_lost(reader->trace) : 0;
}
