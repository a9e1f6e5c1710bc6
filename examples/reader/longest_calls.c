/*
 * Prints the longest call of each rank in a traced recording.
 *
 *     cc longest_calls.c $(pkg-config --cflags --libs rubato-reader) -o longest_calls
 *     ./longest_calls app.rubato
 */
#include <rubato/reader.h>

#include <inttypes.h>
#include <stdio.h>

static bool print_longest(rubato_reader *reader, size_t rank)
{
    struct rubato_filter filter = RUBATO_EVERYTHING;
    filter.first_rank = rank;
    filter.end_rank = rank + 1;
    rubato_events *events = rubato_events_open(reader, &filter);
    if (!events)
        return false;
    struct rubato_event longest = {0};
    for (const struct rubato_event *event; (event = rubato_events_next(events));)
        if (event->duration_ns > longest.duration_ns)
            longest = *event;
    rubato_events_close(events);
    if (!longest.duration_ns)
        return true;
    const struct rubato_site *site = rubato_reader_site(reader, longest.site);
    printf("rank %" PRIu64 ": %s in %s took %.6f s, from %.6f s on\n",
           rubato_reader_rank(reader, rank)->number, site->call,
           site->function ? site->function : "an unknown function",
           (double)longest.duration_ns / 1e9, (double)longest.start_ns / 1e9);
    return true;
}

int main(int argc, char **argv)
{
    rubato_reader *reader = rubato_reader_open(argc > 1 ? argv[1] : NULL, 0);
    bool done = reader;
    for (size_t rank = 0; done && rank < rubato_reader_run(reader)->ranks; rank++)
        done = print_longest(reader, rank);
    if (!done)
        fprintf(stderr, "%s\n", rubato_error());
    rubato_reader_close(reader);
    return !done;
}
