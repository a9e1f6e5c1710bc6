#include "base/team.h"

const struct team TEAM_OF_ONE = {.size = 1};

void team_broadcast(const struct team *team, size_t from, struct parcel *parcel)
{
    if (team->size > 1)
        team->broadcast(from, parcel);
}

void team_gather(const struct team *team, struct parcel *own, parcel_taker *take, void *context)
{
    if (team->rank)
        team->send(0, own);
    else
        take(context, 0, own);
    parcel_free(own);
    for (size_t from = 1; !team->rank && from < team->size; from++) {
        struct parcel parcel = team->receive(from);
        take(context, from, &parcel);
        parcel_free(&parcel);
    }
}

static void enclose(void *context, size_t from, struct parcel *parcel)
{
    (void)from;
    parcel_put_parcel(context, parcel);
}

void team_share(const struct team *team, struct parcel *own, parcel_taker *take, void *context)
{
    struct parcel all = {0};
    team_gather(team, own, enclose, &all);
    team_broadcast(team, 0, &all);
    for (size_t from = 0; from < team->size; from++) {
        struct parcel parcel = parcel_take_parcel(&all);
        take(context, from, &parcel);
        parcel_free(&parcel);
    }
    parcel_free(&all);
}

static void keep_first_complaint(void *context, size_t from, struct parcel *parcel)
{
    (void)from;
    struct parcel *first = context;
    if (!first->size)
        parcel_put(first, parcel->bytes, parcel->size);
}

bool team_agree(const struct team *team, bool done, struct error *error)
{
    struct parcel own = {0}, first = {0};
    if (!done)
        parcel_put_text(&own, error->message);
    team_gather(team, &own, keep_first_complaint, &first);
    team_broadcast(team, 0, &first);
    done = !first.size || error_set(error, "%s", parcel_take_text(&first));
    parcel_free(&first);
    return done;
}
