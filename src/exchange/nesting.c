#include "exchange/nesting.h"

#include <stdlib.h>

static void close_to(struct nesting *nesting, size_t depth, uint64_t time_ns)
{
    while (nesting->open.count > depth)
        nesting->close(nesting->context, nesting->open.items[--nesting->open.count], time_ns);
}

/* A zone whose end was not seen is ended by its next entry, since a recursion leaves no marks. */
bool nesting_mark(struct nesting *nesting, uint32_t site, uint64_t time_ns)
{
    const struct site *sites = nesting->study->sites.items;
    for (size_t depth = nesting->open.count; depth--;)
        if (sites[nesting->open.items[depth].site].call == sites[site].call)
            close_to(nesting, depth, time_ns);
    if (sites[site].kind != CALL_ZONE_ENTRY)
        return false;
    *ARRAY_ADD(&nesting->open) = (struct open_zone){site, time_ns};
    return true;
}

void nesting_end(struct nesting *nesting, uint64_t time_ns)
{
    close_to(nesting, 0, time_ns);
    free(nesting->open.items);
    nesting->open = (typeof(nesting->open)){0};
}
