/* Gathers episodes into findings: over time on one thread, then over threads that share a cause. */
#include "analysis/blame.h"
#include "analysis/loss.h"
#include "analysis/slowdown.h"
#include "analysis/worth.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Episodes on different threads are one finding if their times are this alike. */
static const double SIMULTANEOUS = 0.5;

/* It takes this many bursts to show a period, and this share of their gaps must keep to it. */
enum {
    FEWEST_BURSTS = 4
};
static const double REGULAR = 0.75;

/* A rank that waited for this share of the loss is its victim. */
static const double VICTIM = 0.5;

/* A finding in the making, with the episode that speaks for it. */
struct draft {
    struct finding finding;
    struct episode lead;
};

typedef ARRAY(struct draft) draft_list;

/* The time between onsets, or NaN if they are few or irregular. */
static double period_of(const double *onsets, size_t count, double tolerance_s)
{
    sample_list gaps = {0};
    for (size_t i = 1; i < count; i++)
        samples_add(&gaps, onsets[i] - onsets[i - 1], 1);
    double median = samples_quantile(&gaps, 0.5);
    double sum = 0, kept = 0;
    FOR_EACH (gap, &gaps) {
        bool keeps = fabs(gap->value - median) <= fmax(tolerance_s, median / 10);
        sum += keeps ? gap->value : 0;
        kept += keeps;
    }
    free(gaps.items);
    return count >= FEWEST_BURSTS && kept >= REGULAR * (double)(count - 1) ? sum / kept : NAN;
}

static void count_bursts(const struct workings *workings, struct draft *draft)
{
    const struct grid *grid = &workings->grid;
    const struct episode *lead = &draft->lead;
    const struct cell *cells = workings->tracks.items[lead->track].cells;
    double peak = 0;
    for (size_t column = lead->first; column < lead->end; column++)
        peak = fmax(peak, cells[column].held[lead->cause]);
    ARRAY(double) onsets = {0};
    double bursting = 0;
    for (size_t column = lead->first; column < lead->end; column++) {
        bool high = cells[column].held[lead->cause] > peak / 5;
        if (high && (column == lead->first || cells[column - 1].held[lead->cause] <= peak / 5))
            *ARRAY_ADD(&onsets) = grid_interval(grid, column, column + 1).start;
        bursting += high;
    }
    /* A few dips in a lasting disturbance do not make it bursts. */
    bool in_bursts = bursting < 0.75 * (double)(lead->end - lead->first);
    draft->finding.bursts = in_bursts ? onsets.count : 1;
    draft->finding.period_s =
        in_bursts ? period_of(onsets.items, onsets.count, 1.01 * grid->width_s) : NAN;
    free(onsets.items);
}

static struct interval time_of(const struct study *study, const struct episode *episode)
{
    const struct cell *cells = study->workings->tracks.items[episode->track].cells;
    struct interval when = grid_interval(&study->workings->grid, episode->first, episode->end);
    const struct cell *first = &cells[episode->first];
    const struct cell *last = &cells[episode->end - 1];
    if (episode->cause <= CAUSE_PAGING && first->ending > first->onset &&
        last->ending > last->onset)
        when = (struct interval){first->onset, last->ending};
    return (struct interval){fmax(0, when.start), fmin(study->wall_s, when.end)};
}

static void add_draft(const struct study *study, draft_list *drafts, struct episode episode)
{
    const struct track *track = &study->workings->tracks.items[episode.track];
    struct draft *draft = ARRAY_ADD(drafts);
    draft->lead = episode;
    draft->finding = (struct finding){
        .cause = episode.cause,
        .when = time_of(study, &episode),
        .lost_s = episode.lost_s,
        .steady = !isnan(track->steady_speed) &&
                  (episode.cause == CAUSE_SLOW_CPU || episode.cause == CAUSE_SLOW_MEMORY),
        .cpu = blame_cpu(track, episode.cause, (struct columns){episode.first, episode.end}),
    };
    *ARRAY_ADD(&draft->finding.ranks) = track->rank;
    blame_process(study, track, &draft->finding);
}

static void absorb(struct episode *sum, const struct episode *episode)
{
    if (!sum->end)
        *sum = (struct episode){episode->track, episode->cause, episode->first};
    sum->end = episode->end;
    sum->held_s += episode->held_s;
    sum->lost_s += episode->lost_s;
}

/* One thread's episodes of one cause. Those that recur, and only add up to something, are one. */
static void draft_series(struct study *study, draft_list *drafts, const struct episode *episodes,
                         size_t count)
{
    const struct grid *grid = &study->workings->grid;
    double worth = worth_reporting(study);
    double *onsets = memory_zeroed(count, sizeof *onsets);
    for (size_t i = 0; i < count; i++)
        onsets[i] = grid_interval(grid, episodes[i].first, episodes[i].end).start;
    bool periodic = !isnan(period_of(onsets, count, 1.01 * grid->width_s));
    free(onsets);

    struct episode recurring = {0};
    size_t recurrences = 0;
    for (size_t i = 0; i < count; i++) {
        if (!periodic && episodes[i].held_s >= worth) {
            add_draft(study, drafts, episodes[i]);
        } else {
            absorb(&recurring, &episodes[i]);
            recurrences++;
        }
    }
    if (recurrences >= FEWEST_BURSTS && recurring.held_s >= (periodic ? 1 : 2) * worth)
        add_draft(study, drafts, recurring);
    else
        study->minor_lost_s += recurring.lost_s;
}

static bool belong_together(const struct study *study, const struct draft *a, const struct draft *b)
{
    const struct finding *x = &a->finding;
    const struct finding *y = &b->finding;
    if (x->cause != y->cause)
        return false;
    const struct track *tracks = study->workings->tracks.items;
    bool same_rank = tracks[a->lead.track].rank == tracks[b->lead.track].rank;

    /* The scheduler moves a disturbance about among the unbound threads of a process. */
    double likeness = same_rank && a->lead.track != b->lead.track
                          ? interval_overlap(x->when, y->when) / (y->when.end - y->when.start)
                          : interval_likeness(x->when, y->when);
    if (!(likeness >= SIMULTANEOUS))
        return false;
    if (x->culprit.name && y->culprit.name)
        return x->culprit.name == y->culprit.name;
    return x->cause == CAUSE_IO || x->cause == CAUSE_NETWORK ||
           study->ranks.items[x->ranks.items[0]].host == study->ranks.items[y->ranks.items[0]].host;
}

static int by_hold_up(const void *a, const void *b)
{
    const struct episode *x = &((const struct draft *)a)->lead;
    const struct episode *y = &((const struct draft *)b)->lead;
    return x->held_s != y->held_s ? ORDER(y->held_s, x->held_s) : ORDER(x->track, y->track);
}

static void merge_drafts(const struct study *study, draft_list *drafts)
{
    ARRAY_SORT(drafts, by_hold_up);
    size_t kept = 0;
    FOR_EACH (draft, drafts) {
        size_t into = 0;
        while (into < kept && !belong_together(study, &drafts->items[into], draft))
            into++;
        if (into == kept) {
            drafts->items[kept++] = *draft;
            continue;
        }
        struct finding *finding = &drafts->items[into].finding;
        finding->lost_s += draft->finding.lost_s;
        finding->when.start = fmin(finding->when.start, draft->finding.when.start);
        finding->when.end = fmax(finding->when.end, draft->finding.when.end);
        finding->cpu = finding->cpu == draft->finding.cpu ? finding->cpu : -1;
        if (!finding->culprit.name)
            finding->culprit = draft->finding.culprit;
        *ARRAY_ADD(&finding->ranks) = draft->finding.ranks.items[0];
        free(draft->finding.ranks.items);
    }
    drafts->count = kept;
}

static void add_evidence(const struct workings *workings, struct draft *draft)
{
    const struct track *track = &workings->tracks.items[draft->lead.track];
    struct columns columns = {draft->lead.first, draft->lead.end};
    enum cause cause = draft->lead.cause;
    struct evidence *evidence = &draft->finding.evidence;
    *evidence = (struct evidence){draft->lead.held_s, NAN, NAN, NAN, NAN, NAN};
    for (enum factor factor = 0; factor < FACTORS; factor++)
        draft->finding.factors_s[factor] = NAN;
    if (cause == CAUSE_PAGING) {
        double major = 0, minor = 0;
        for (size_t column = columns.first; column < columns.end; column++) {
            major += track->cells[column].major_faults;
            minor += track->cells[column].minor_faults;
        }
        evidence->faults = round(major >= 1 ? major : minor);
    } else if (draft->finding.steady) {
        evidence->probe_speed = track->steady_probe_speed;
    } else if (cause == CAUSE_SLOW_CPU || cause == CAUSE_SLOW_MEMORY) {
        struct symptoms symptoms = symptoms_of(workings, track, columns);
        evidence->probe_speed =
            cause == CAUSE_SLOW_CPU ? symptoms.arithmetic_speed : symptoms.memory_speed;
        evidence->foreign_cpus = cause == CAUSE_SLOW_MEMORY ? symptoms.foreign_cpus : NAN;
        evidence->counted_speed = symptoms.counted_speed;
        evidence->clock_speed = symptoms.clock_speed;
        memcpy(draft->finding.factors_s, symptoms.factors_s, sizeof symptoms.factors_s);
    }
}

static size_t count_victims(const struct study *study, const struct finding *finding)
{
    const struct workings *workings = study->workings;
    struct columns columns = grid_columns(&workings->grid, finding->when);
    size_t victims = 0;
    size_t next = 0; /* of the finding's own ranks, which are in order */
    for (size_t rank = 0; rank < study->ranks.count; rank++) {
        if (next < finding->ranks.count && finding->ranks.items[next] == rank) {
            next++;
            continue;
        }
        const struct track *first =
            &workings->tracks.items[study->ranks.items[rank].tracks.items[0]];
        victims += first->cells[columns.first].present > 0 &&
                   excess_wait(workings, first, columns) >= VICTIM * finding->lost_s;
    }
    return victims;
}

static void complete(struct study *study, struct draft *draft)
{
    struct finding *finding = &draft->finding;
    const struct track *track = &study->workings->tracks.items[draft->lead.track];
    numbers_sort_distinct(&finding->ranks);
    count_bursts(study->workings, draft);
    add_evidence(study->workings, draft);
    finding->victims = count_victims(study, finding);
    finding->slowed = blame_fragment(study, track, finding->cause, finding->when, &finding->file);
    *ARRAY_ADD(&study->findings) = *finding;
    study->lost_s += finding->lost_s;
}

static int by_loss(const void *a, const void *b)
{
    return ORDER(((const struct finding *)b)->lost_s, ((const struct finding *)a)->lost_s);
}

void findings_gather(struct study *study)
{
    const struct episode *episodes = study->workings->episodes.items;
    size_t count = study->workings->episodes.count;
    draft_list drafts = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && episodes[end].track == episodes[first].track &&
               episodes[end].cause == episodes[first].cause)
            end++;
        draft_series(study, &drafts, &episodes[first], end - first);
    }
    merge_drafts(study, &drafts);
    FOR_EACH (draft, &drafts) {
        if (draft->finding.lost_s >= worth_reporting(study)) {
            complete(study, draft);
        } else {
            study->minor_lost_s += draft->finding.lost_s;
            free(draft->finding.ranks.items);
        }
    }
    free(drafts.items);
    ARRAY_SORT(&study->findings, by_loss);
}
