#include "tuning/campaign.h"

#include "base/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    TURNS_A_SETTING = 4,  /* that a run should have room for */
    MOST_REPETITIONS = 3, /* times the least number of whole runs, while a difference is in doubt */
};

struct search campaign_search(const struct campaign *campaign, size_t region)
{
    bool is_one = region < campaign->regions.count;
    return (struct search){&campaign->space, &campaign->goal,
                           campaign->regions.items + (is_one ? region : 0),
                           is_one ? 1 : campaign->regions.count};
}

static size_t measures_of(const struct campaign *campaign, size_t region, point where)
{
    struct search search = campaign_search(campaign, region);
    return search_estimate(&search, where).count;
}

/* As many as the region has turns for, those with the fewest measurements first. */
static void deal(const struct campaign *campaign, size_t region, point_list *wanted,
                 struct plan *plan)
{
    const struct tunable *tunable = &campaign->regions.items[region];
    size_t room =
        lesser(greater(tunable->passes / tunable->passes_a_turn / TURNS_A_SETTING, 1), MOST_TURNS);
    while (wanted->count && plan->counts[region] < room) {
        point next = wanted->items[0];
        FOR_EACH (where, wanted)
            next = measures_of(campaign, region, *where) < measures_of(campaign, region, next)
                       ? *where
                       : next;
        plan->turns[region][plan->counts[region]++] = next;
        size_t kept = 0;
        FOR_EACH (where, wanted)
            if (*where != next)
                wanted->items[kept++] = *where;
        wanted->count = kept;
    }
}

/* Fills in the best points, and returns whether any search wants more. `plan` may be null. */
static bool search_all(const struct campaign *campaign, struct outcome *outcome, struct plan *plan)
{
    point_list common = {0};
    struct search together = campaign_search(campaign, campaign->regions.count);
    outcome->variants[VARIANT_SINGLE].whole = search_best(&together, &common);
    bool wants = common.count;
    for (size_t region = 0; region < campaign->regions.count; region++) {
        point_list wanted = {0};
        struct search search = campaign_search(campaign, region);
        outcome->best[region] = search_best(&search, &wanted);
        wants |= wanted.count > 0;
        FOR_EACH (where, &common)
            *ARRAY_ADD(&wanted) = *where;
        if (!wanted.count)
            *ARRAY_ADD(&wanted) = outcome->best[region];
        if (plan)
            deal(campaign, region, &wanted, plan);
        free(wanted.items);
    }
    free(common.items);
    return wants;
}

/* Whether a region gains from its own setting, in a run that otherwise has `around`. */
static bool pays(const struct campaign *campaign, size_t region, point own, point around)
{
    struct search search = campaign_search(campaign, region);
    struct estimate switched = estimate_with_switching(search_estimate(&search, own));
    struct estimate left = search_estimate(&search, around);
    enum objective objective = campaign->goal.objective;
    return !(estimate_score(&switched, objective).value >
             (1 - NOTABLE_SAVING) * estimate_score(&left, objective).value);
}

static void make_variants(const struct campaign *campaign, struct outcome *outcome)
{
    outcome->variants[VARIANT_REGIONS].whole = outcome->variants[VARIANT_SINGLE].whole;
    for (enum variant_kind kind = 0; kind < VARIANTS; kind++) {
        struct variant *variant = &outcome->variants[kind];
        if (campaign->is_whole && kind != VARIANT_DEFAULT)
            variant->whole = outcome->best[0];
        for (size_t i = 0; i < campaign->regions.count; i++) {
            bool switches =
                kind >= VARIANT_REGIONS && pays(campaign, i, outcome->best[i], variant->whole);
            variant->of_region[i] = switches ? outcome->best[i] : variant->whole;
        }
        while (memcmp(&outcome->variants[outcome->same_as[kind]], variant, sizeof *variant) != 0)
            outcome->same_as[kind]++;
        outcome->estimates[kind] = estimate_of(&campaign->confirmations[outcome->same_as[kind]]);
    }
}

static struct margin gain_over(const struct campaign *campaign, const struct outcome *outcome,
                               enum variant_kind one, enum variant_kind other)
{
    const struct estimate *a = &outcome->estimates[one], *b = &outcome->estimates[other];
    return quantity_margin(estimate_score(a, campaign->goal.objective),
                           estimate_score(b, campaign->goal.objective), lesser(a->count, b->count));
}

/* Whole runs are few and noisy, so they overrule the regions' many passes only when they are sure.
 */
static void choose(const struct campaign *campaign, struct outcome *outcome)
{
    static const enum variant_kind PREFERRED[] = {VARIANT_REGIONS, VARIANT_REGIONS_ALONE,
                                                  VARIANT_SINGLE, VARIANT_DEFAULT};
    struct quantity limit_s = outcome->estimates[VARIANT_DEFAULT].time_s;
    limit_s.value *= 1 + campaign->goal.most_slowdown;
    outcome->chosen = VARIANTS;
    for (size_t i = 0; i < COUNT_OF(PREFERRED); i++) {
        const struct estimate *estimate = &outcome->estimates[PREFERRED[i]];
        bool is_measured = estimate->count > 1;
        if (is_measured && PREFERRED[i] != VARIANT_DEFAULT &&
            quantity_margin(estimate->time_s, limit_s, estimate->count).most < 0)
            continue;
        if (outcome->chosen == VARIANTS ||
            (is_measured && gain_over(campaign, outcome, PREFERRED[i], outcome->chosen).least > 0))
            outcome->chosen = outcome->same_as[PREFERRED[i]];
    }
}

struct outcome campaign_outcome(const struct campaign *campaign)
{
    struct outcome outcome = {0};
    outcome.is_sure = !search_all(campaign, &outcome, NULL);
    make_variants(campaign, &outcome);
    choose(campaign, &outcome);
    return outcome;
}

/* In rounds, so that a slow spell of the machine falls on all alike. */
static struct plan plan_confirmation(const struct campaign *campaign)
{
    struct outcome outcome = campaign_outcome(campaign);
    struct plan plan = {PLAN_CONFIRMATION};
    bool differ = false, is_doubtful = false;
    size_t most = 0;
    for (enum variant_kind kind = 0; kind < VARIANTS; kind++) {
        if (outcome.same_as[kind] != kind)
            continue;
        differ |= kind != VARIANT_DEFAULT;
        most = greater(most, outcome.estimates[kind].count);
        if (outcome.estimates[kind].count < outcome.estimates[plan.variant].count)
            plan.variant = kind;
        struct margin gain = gain_over(campaign, &outcome, outcome.chosen, kind);
        is_doubtful |= kind <= VARIANT_SINGLE && kind != outcome.chosen && gain.least <= 0 &&
                       gain.most > NOTABLE_SAVING;
    }
    size_t least = outcome.estimates[plan.variant].count;
    bool goes_on = least < most ||
                   least < campaign->least_confirmations * (is_doubtful ? MOST_REPETITIONS : 1);
    return differ && goes_on ? plan : (struct plan){PLAN_NOTHING};
}

struct plan campaign_plan(const struct campaign *campaign)
{
    struct plan plan = {PLAN_TRIALS};
    bool searches =
        campaign->runs < campaign->most_runs && search_all(campaign, &(struct outcome){0}, &plan);
    return searches ? plan : plan_confirmation(campaign);
}

void campaign_count_run(struct campaign *campaign)
{
    campaign->runs++;
    for (enum variant_kind kind = 0; kind < VARIANTS; kind++)
        campaign->confirmations[kind].count = 0;
}

void campaign_free(struct campaign *campaign)
{
    FOR_EACH (region, &campaign->regions)
        tunable_free(region);
    free(campaign->regions.items);
    for (enum variant_kind kind = 0; kind < VARIANTS; kind++)
        free(campaign->confirmations[kind].items);
}
