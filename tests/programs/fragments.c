/* Prints the fragments of a recording, one a line, for tests of what the report sums away. */
#include "format/recording.h"

#include <inttypes.h>
#include <stdio.h>

static const struct site_row *site_of(const struct tables *tables, uint64_t id)
{
    static const struct site_row NOWHERE = {.call = ""};
    for (size_t i = 0; i < tables->site.count; i++)
        if (tables->site.items[i].id == id)
            return &tables->site.items[i];
    return &NOWHERE;
}

static void print(size_t process, const struct tables *tables, const struct fragment_row *row)
{
    struct total_row sum = {0};
    for (size_t i = 0; i < tables->total.count; i++) {
        const struct total_row *total = &tables->total.items[i];
        if (total->fragment == row->id) {
            sum.count += total->count;
            sum.time_ns += total->time_ns;
            sum.bytes += total->bytes;
        }
    }
    const struct site_row *to = site_of(tables, row->to);
    printf("%zu\t%" PRIu64 "\t%s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s\n",
           process, row->lane, site_of(tables, row->from)->call, to->call, to->kind, sum.count,
           sum.time_ns, sum.bytes, row->file);
}

int main(int argc, char **argv)
{
    struct error error = {"usage: fragments DIRECTORY"};
    struct recording *recording = argc == 2 ? recording_open(argv[1], &error) : NULL;
    if (!recording) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (size_t process = 0; process < recording_writers(recording, BLOCK_PROCESS); process++) {
        struct stream stream;
        recording_read(recording, BLOCK_PROCESS, process, &stream);
        for (size_t i = 0; i < stream.tables.fragment.count; i++)
            print(process, &stream.tables, &stream.tables.fragment.items[i]);
        stream_free(&stream);
    }
    recording_close(recording);
    return 0;
}
