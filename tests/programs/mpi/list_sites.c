/* Prints how often each site of a recording was called, before the report sums them by line. */
#include "format/recording.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t calls_at(struct tables *tables, uint64_t site)
{
    uint64_t calls = 0;
    FOR_EACH (fragment, &tables->fragment)
        FOR_EACH (total, &tables->total)
            if (!fragment->computation && fragment->to == site && total->fragment == fragment->id)
                calls += total->count;
    return calls;
}

int main(int argc, char **argv)
{
    struct error error;
    struct recording *recording = argc == 2 ? recording_open(argv[1], &error) : NULL;
    if (!recording)
        return 1;
    for (size_t writer = 0; writer < recording_writers(recording, BLOCK_PROCESS); writer++) {
        struct stream stream;
        recording_read(recording, BLOCK_PROCESS, writer, &stream);
        FOR_EACH (site, &stream.tables.site)
            printf("%s %" PRIu64 "\n", site->call, calls_at(&stream.tables, site->id));
        stream_free(&stream);
    }
    recording_close(recording);
    return 0;
}
