#include "query/crew.h"

#include "base/hash.h"

enum order {
    ORDER_LEAVE,
    ORDER_LOAD,
    ORDER_FOLD,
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

void crew_serve(struct database *database)
{
    bool is_loaded = false;
    for (enum order kind = ORDER_LOAD; kind != ORDER_LEAVE;) {
        struct parcel order = {0};
        team_broadcast(database->team, 0, &order);
        kind = (enum order)parcel_take_number(&order);
        struct error ignored; /* task 0 meets the same, or else does the work alone */
        if (kind == ORDER_LOAD)
            is_loaded = database_load(database, (unsigned)parcel_take_number(&order), &ignored);
        else if (kind == ORDER_FOLD)
            serve_fold(database, &order, is_loaded);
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

bool crew_load(struct database *database, unsigned needs, struct error *error)
{
    bool is_shared = false;
    FOR_EACH (module, &database->modules)
        is_shared |= module->is_used && can_be_shared(module->table);
    if (is_shared)
        give(database->team, order_of(ORDER_LOAD, needs & NEEDS_TRACE));
    return database_load(database, needs, error);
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
    return gathering.fold;
}

void crew_dismiss(struct database *database)
{
    give(database->team, order_of(ORDER_LEAVE, 0));
    database->team = &TEAM_OF_ONE;
}
