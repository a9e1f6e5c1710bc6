/* Once the tasks have done their shares, task 0 may still ask for any process's blocks. */
#include "format/contents.h"

#include <stdlib.h>

struct request {
    size_t writer;
    table_set wanted;
};

static void serve(struct recording *recording)
{
    const struct team *team = recording->team;
    place_list places = {0};
    struct parcel asked;
    while ((asked = team->receive(0)).size) {
        struct request request;
        PARCEL_TAKE(&asked, request);
        parcel_free(&asked);
        struct parcel bytes = {0}, list = {0};
        contents_load(recording, request.writer, request.wanted, &bytes, &places);
        PARCEL_PUT_ARRAY(&list, &places);
        team->send(0, &list);
        team->send(0, &bytes);
        parcel_free(&list);
        parcel_free(&bytes);
    }
    parcel_free(&asked);
    free(places.items);
}

static void take_damage(void *context, size_t from, struct parcel *parcel)
{
    struct recording *recording = context;
    FOR_EACH (writer, &recording->writers[BLOCK_PROCESS])
        if (recording->files.items[writer->all.file].task == from)
            writer->unreadable = parcel_take_number(parcel);
}

void recording_hand_over(struct recording *recording)
{
    const struct team *team = recording->team;
    struct parcel damage = {0};
    FOR_EACH (writer, &recording->writers[BLOCK_PROCESS])
        if (recording->files.items[writer->all.file].task == team->rank)
            parcel_put_number(&damage, writer->unreadable);
    team_gather(team, &damage, take_damage, recording);
    recording->is_served = team->rank == 0;
    if (team->rank)
        serve(recording);
}

void contents_fetch(struct recording *recording, size_t writer, table_set wanted,
                    struct parcel *bytes, place_list *places)
{
    if (!recording->is_served)
        abort(); /* nobody would ever answer */
    const struct team *team = recording->team;
    size_t task = recording_task(recording, writer);
    struct request request = {writer, wanted};
    parcel_free(bytes);
    pthread_mutex_lock(&recording->asking);
    team->send(task, &(struct parcel){(uint8_t *)&request, sizeof request});
    struct parcel list = team->receive(task);
    *bytes = team->receive(task);
    pthread_mutex_unlock(&recording->asking);
    PARCEL_TAKE_ARRAY(&list, places);
    parcel_free(&list);
}

void contents_dismiss(struct recording *recording)
{
    for (size_t task = 1; recording->is_served && task < recording->team->size; task++)
        recording->team->send(task, &(struct parcel){0});
}
