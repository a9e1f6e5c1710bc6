#include "query/wording.h"

#include "base/memory.h"
#include "base/parcel.h"

#include <stdlib.h>
#include <string.h>

char *wording_text(const struct wording *wording, const struct token *first,
                   const struct token *last)
{
    struct parcel text = {0};
    for (const struct token *at = first; at <= last; at++) {
        const struct edit *latest = NULL;
        FOR_EACH (edit, &wording->edits)
            if (edit->first == at && edit->last <= last)
                latest = edit;
        if (at > first)
            parcel_put(&text, at[-1].start + at[-1].length,
                       (size_t)(at->start - at[-1].start) - at[-1].length);
        parcel_put(&text, latest ? latest->text : at->start,
                   latest ? strlen(latest->text) : at->length);
        at = latest ? latest->last : at;
    }
    parcel_put(&text, "", 1);
    return (char *)text.bytes;
}

void wording_revert(struct wording *wording, size_t kept)
{
    while (wording->edits.count > kept)
        free(wording->edits.items[--wording->edits.count].text);
}

void wording_replace(struct wording *wording, const struct token *first, const struct token *last,
                     char *text)
{
    *ARRAY_ADD(&wording->edits) = (struct edit){first, last, memory_format(" %s ", text)};
    free(text);
}
