#include "query/crew.h"

#include "base/hash.h"
#include "base/memory.h"
#include "format/newest.h"

#include <stdlib.h>

enum order {
    ORDER_LEAVE,
    ORDER_LOAD,
    ORDER_FOLD,
    ORDER_ANALYSE, /* as for a report, which keeps them to the end */
};

struct gathering {
    struct fold *fold;
    struct relation *relation;
};

/* Tasks see different recordings if the job still runs, or if theirs lie on local disks. */
static uint64_t fingerprint(const struct study *study)
{
    uint64_t key = hash_bytes(&study->wall_s, sizeof study->wall_s, study->threads);
    FOR_EACH (site, &study->sites)
        key = hash_text(site->call, key + site->count);
    return key;
}

static void take_fold(void *context, size_t from, struct parcel *parcel)
{
    struct gathering *gathering = context;
    if (!from)
        return;
    gathering->relation->parts_read += parcel_take_number(parcel);
    gathering->relation->subject->lost_elsewhere += parcel_take_number(parcel);
    fold_merge(gathering->fold, parcel);
}

static uint64_t lost_here(const struct subject *subject)
{
    return subject->trace ? trace_lost(subject->trace) - subject->lost_twice : 0;
}

static void serve_fold(struct database *database, struct parcel *order, bool is_loaded)
{
    struct relation *relation = database->modules.items[parcel_take_number(order)].relation;
    uint64_t expected = parcel_take_number(order);
    struct recipe recipe = {formula_unpack(order)};
    PARCEL_TAKE(order, recipe.layout);
    uint64_t lost = lost_here(&database->subject);
    relation->parts_read = 0;
    struct fold *fold =
        is_loaded && fingerprint(database->subject.study) == expected
            ? fold_share(relation, &recipe, database->team->rank, database->team->size)
            : NULL;
    struct parcel result = {0};
    parcel_put_number(&result, relation->parts_read);
    parcel_put_number(&result, lost_here(&database->subject) - lost);
    fold_pack(fold, &result);
    fold_free(fold);
    formula_free(&recipe.formula);
    team_gather(database->team, &result, take_fold, NULL);
}

static bool serve_load(struct database *database, struct parcel *order, const struct team *analysts)
{
    unsigned needs = (unsigned)parcel_take_number(order);
    free(database->directory);
    database->directory = memory_copy_text(parcel_take_text(order));
    struct error ignored; /* task 0 meets the same, or else does the work alone */
    return database_load(database, needs, analysts, &ignored);
}

void crew_serve(struct database *database)
{
    bool is_loaded = false;
    for (enum order kind = ORDER_LOAD; kind != ORDER_LEAVE && kind != ORDER_ANALYSE;) {
        struct parcel order = {0};
        team_broadcast(database->team, 0, &order);
        kind = (enum order)parcel_take_number(&order);
        if (kind == ORDER_FOLD)
            serve_fold(database, &order, is_loaded);
        else if (kind != ORDER_LEAVE)
            is_loaded =
                serve_load(database, &order, kind == ORDER_LOAD ? &TEAM_OF_ONE : database->team);
        parcel_free(&order);
    }
}

static struct parcel order_of(enum order kind, uint64_t number)
{
    struct parcel order = {0};
    parcel_put_number(&order, kind);
    parcel_put_number(&order, number);
    return order;
}

static void give(const struct team *team, struct parcel order)
{
    team_broadcast(team, 0, &order);
    parcel_free(&order);
}

static bool can_be_shared(const struct table *table)
{
    return !table->fill && !table->is_serial;
}

bool crew_load(struct database *database, unsigned needs, bool is_last, struct error *error)
{
    if (!database->subject.study && !database->directory &&
        !(database->directory = recording_newest(error)))
        return false;
    bool may_fold = false;
    FOR_EACH (module, &database->modules)
        may_fold |= module->is_used && can_be_shared(module->table);
    bool analyses = is_last && !may_fold && needs == NEEDS_ANALYSIS && !(database->known & needs);
    if (may_fold || analyses) {
        struct parcel order =
            analyses ? order_of(ORDER_ANALYSE, needs) : order_of(ORDER_LOAD, needs & NEEDS_TRACE);
        parcel_put_text(&order, database->directory);
        give(database->team, order);
    }
    const struct team *analysts = analyses ? database->team : &TEAM_OF_ONE;
    if (analyses)
        database->team = &TEAM_OF_ONE;
    return database_load(database, needs, analysts, error);
}

struct fold *crew_fold(struct database *database, const struct module *module,
                       const struct recipe *recipe)
{
    const struct team *team = can_be_shared(module->table) ? database->team : &TEAM_OF_ONE;
    struct parcel order = order_of(ORDER_FOLD, (uint64_t)(module - database->modules.items));
    parcel_put_number(&order, fingerprint(database->subject.study));
    formula_pack(&recipe->formula, &order);
    PARCEL_PUT(&order, recipe->layout);
    give(team, order);
    struct gathering gathering = {fold_share(module->relation, recipe, 0, team->size),
                                  module->relation};
    team_gather(team, &(struct parcel){0}, take_fold, &gathering);
    if (team->size > 1)
        database_explain(database, "%s: read by %zu tasks", module->table->name, team->size);
    return gathering.fold;
}

void crew_dismiss(struct database *database)
{
    give(database->team, order_of(ORDER_LEAVE, 0));
    database->team = &TEAM_OF_ONE;
}
