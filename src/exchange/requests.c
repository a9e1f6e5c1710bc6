#include "exchange/requests.h"

#include <stdlib.h>

enum {
    CLOSED_KEPT = 1024 /* beyond as many as are open */
};

/* An index cannot forget a key, so it is made anew from time to time. */
static void forget_closed(struct requests *requests)
{
    index_free(&requests->keys);
    requests->keys = (struct index){0};
    FOR_EACH (request, &requests->known)
        if (request->number)
            requests->known.items[index_add(&requests->keys, request->id)] = *request;
    requests->known.count = requests->keys.count;
}

uint32_t requests_open(struct requests *requests, uint64_t id, bool is_receive)
{
    if (!requests->spare.count && requests->last_number + 1 >= REQUEST_LIMIT)
        return 0;
    if (requests->known.count > 2 * requests->open + CLOSED_KEPT)
        forget_closed(requests);
    uint32_t number = requests->spare.count ? requests->spare.items[--requests->spare.count]
                                            : ++requests->last_number;
    size_t place = index_add(&requests->keys, id);
    *(place < requests->known.count ? &requests->known.items[place] : ARRAY_ADD(&requests->known)) =
        (struct request){id, number, is_receive};
    requests->open++;
    requests->open_receives += is_receive;
    return number;
}

struct request requests_close(struct requests *requests, uint64_t id)
{
    size_t place;
    if (!index_find(&requests->keys, id, &place) || !requests->known.items[place].number)
        return (struct request){0};
    struct request closed = requests->known.items[place];
    requests->known.items[place].number = 0;
    *ARRAY_ADD(&requests->spare) = closed.number;
    requests->open--;
    requests->open_receives -= closed.is_receive;
    return closed;
}

void requests_free(struct requests *requests)
{
    index_free(&requests->keys);
    free(requests->known.items);
    free(requests->spare.items);
}
