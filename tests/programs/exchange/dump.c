/* Prints all that the public reader gives: dump DIR FLAGS [RANK START_NS END_NS CALL]. */
#include <rubato/reader.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static rubato_reader *reader;

static const char *call_at(size_t site)
{
    const struct rubato_site *found = rubato_reader_site(reader, site);
    return found->is_call ? found->call : "-";
}

static void print_summary(void)
{
    const struct rubato_run *run = rubato_reader_run(reader);
    printf("run %s %d %d %f\n", run->command[0], run->complete, run->has_trace, run->lost_s);
    const struct rubato_rank *rank;
    for (size_t i = 0; (rank = rubato_reader_rank(reader, i)); i++)
        printf("rank %" PRIu64 " %s\n", rank->number, rank->host);
    const struct rubato_site *site;
    for (size_t i = 0; (site = rubato_reader_site(reader, i)); i++)
        if (site->is_call)
            printf("site %s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", site->call, site->line,
                   site->count, site->bytes);
    const struct rubato_finding *finding;
    for (size_t i = 0; (finding = rubato_reader_finding(reader, i)); i++)
        printf("finding %s %s %zu\n", finding->cause, finding->culprit, finding->ranks[0]);
}

static void print_messages_and_waits(void)
{
    rubato_messages *messages = rubato_messages_open(reader);
    for (const struct rubato_message *message; (message = rubato_messages_next(messages));)
        printf("message %zu %zu %" PRIu32 " %" PRIu64 "\n", message->send.rank,
               message->receive.rank, message->tag, message->bytes);
    rubato_messages_close(messages);
    rubato_waits *waits = rubato_waits_open(reader);
    for (const struct rubato_wait *wait; (wait = rubato_waits_next(waits));)
        printf("wait %s %zu %s %zu %s %" PRId64 "\n", wait->kind, wait->waiter.rank,
               call_at(wait->waiter.site), wait->culprit.rank, call_at(wait->culprit.site),
               wait->duration_ns);
    rubato_waits_close(waits);
}

int main(int argc, char **argv)
{
    struct rubato_filter filter = RUBATO_EVERYTHING;
    if (argc > 6) {
        size_t rank = strtoul(argv[3], NULL, 10);
        filter = (struct rubato_filter){rank, rank + 1, strtoll(argv[4], NULL, 10),
                                        strtoll(argv[5], NULL, 10), argv[6]};
    }
    reader = rubato_reader_open(argv[1], (unsigned)strtoul(argv[2], NULL, 10));
    if (reader)
        print_summary();
    rubato_events *events = rubato_events_open(reader, &filter);
    if (!events)
        printf("error %s\n", rubato_error());
    for (const struct rubato_event *event; events && (event = rubato_events_next(events));)
        printf("event %zu %zu %s %" PRId64 " %" PRId64 " %" PRIu64 " %" PRId64 "\n", event->rank,
               event->thread, call_at(event->site), event->start_ns, event->duration_ns,
               event->bytes, event->peer);
    if (events) {
        print_messages_and_waits();
        printf("lost %" PRIu64 "\n", rubato_reader_lost_events(reader));
    }
    rubato_events_close(events);
    rubato_reader_close(reader);
    return 0;
}
