#include "views/text.h"

#include "views/explanation.h"
#include "views/strip.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FINDINGS = 5,
    MOST_CHANGES = 3,
    MOST_SITES = 6,
    MOST_UNFINISHED = 8,
    LONGEST_COMMAND = 60,
    LONGEST_WHOLE_COMMAND = 4000,
    PAGE_WIDTH = 100,
};

struct page {
    const struct study *study;
    struct words *words;
    FILE *out;
    bool everything;
    const char *bold, *plain;
};

static size_t shown(const struct page *page, size_t count, size_t most)
{
    return page->everything ? count : lesser(count, most);
}

static void print_rest(const struct page *page, size_t count, size_t most)
{
    if (shown(page, count, most) < count)
        fprintf(page->out, "   and %zu more, which --all lists\n", count - most);
}

static void print_wrapped(const struct page *page, const char *label, const char *text)
{
    int indent = (int)strlen(label);
    for (size_t room = PAGE_WIDTH - strlen(label); *text; label = "") {
        const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
        size_t length = space ? (size_t)(space - text) : strlen(text);
        fprintf(page->out, "%-*s%.*s\n", indent, label, (int)length, text);
        text += length + (space != NULL);
    }
}

static const char *command_line(const struct page *page)
{
    const char *line = "";
    FOR_EACH (word, &page->study->command) {
        size_t longest = page->everything ? LONGEST_WHOLE_COMMAND : LONGEST_COMMAND;
        if (strlen(line) + strlen(*word) > longest && *line)
            return words_format(page->words, "%s ...", line);
        line = words_format(page->words, "%s%s%s", line, *line ? " " : "",
                            *line ? *word : text_basename(*word));
    }
    return line;
}

static void print_heading(const struct page *page)
{
    const struct study *study = page->study;
    struct words *words = page->words;
    const char *size = study->uses_mpi || study->ranks.count > 1
                           ? words_plural(words, study->ranks.count, "rank")
                           : words_plural(words, study->threads, "thread");
    if (study->uses_mpi && study->threads > study->ranks.count)
        size = words_format(words, "%s, %s", size, words_plural(words, study->threads, "thread"));
    if (study->worlds > 1)
        size = words_format(words, "%s in %zu worlds", size, study->worlds);
    fprintf(page->out, "%s   %s on %s   %s\n\n", command_line(page), size,
            words_plural(words, study->hosts.count, "host"), words_duration(words, study->wall_s));
    const char *ending = explain_ending(words);
    if (ending)
        fprintf(page->out, "%s%s%s\n", page->bold, ending, page->plain);
    fprintf(page->out, "%s%s%s\n", page->bold, explain_loss(words), page->plain);
}

static void print_findings(const struct page *page)
{
    const struct study *study = page->study;
    for (size_t i = 0; i < shown(page, study->findings.count, MOST_FINDINGS); i++) {
        const struct finding *finding = &study->findings.items[i];
        struct explanation explanation = explain_finding(page->words, finding);
        fprintf(page->out, "\n%zu. %s%s%s   %s, %s\n", i + 1, page->bold,
                words_duration(page->words, finding->lost_s), page->plain,
                words_ranks(page->words, &finding->ranks),
                finding->steady ? "for the whole run" : words_interval(page->words, finding->when));
        print_wrapped(page, "   ", explanation.what);
        print_wrapped(page,
                      "   Evidence: ", words_format(page->words, "%s.", explanation.evidence));
        if (explanation.factors)
            print_wrapped(page, "   Excess: ", explanation.factors);
        if (explanation.slowed)
            print_wrapped(page, "   Slowed: ", explanation.slowed);
        print_wrapped(page, "   Try: ", explanation.advice);
    }
    print_rest(page, study->findings.count, MOST_FINDINGS);
}

static void print_changes(const struct page *page)
{
    const struct study *study = page->study;
    if (study->changes.count)
        fputs("\nSlower at times, with no sign of a disturbance (not counted as lost)\n",
              page->out);
    for (size_t i = 0; i < shown(page, study->changes.count, MOST_CHANGES); i++) {
        const struct change *change = &study->changes.items[i];
        const char *slowed = explain_slowed(page->words, &change->slowed);
        fprintf(page->out, "   %s   %s, %s: %s\n", words_duration(page->words, change->excess_s),
                words_ranks(page->words, &change->ranks), words_interval(page->words, change->when),
                change->more_work ? "it ran more instructions" : "it may have had more work");
        if (slowed)
            print_wrapped(page, "      ", slowed);
    }
    print_rest(page, study->changes.count, MOST_CHANGES);
}

struct place {
    const struct unfinished *first;
    number_list ranks;
    double since_s;
};

/* Ranks at one place are one line, and the place with the fewest is usually the one to look at. */
static void print_unfinished(const struct page *page)
{
    const struct study *study = page->study;
    struct index keys = {0};
    ARRAY(struct place) places = {0};
    FOR_EACH (unfinished, &study->unfinished) {
        size_t number = index_add(&keys, unfinished->site * 2 + unfinished->inside);
        if (number >= places.count)
            *ARRAY_ADD(&places) = (struct place){unfinished};
        *ARRAY_ADD(&places.items[number].ranks) = unfinished->rank;
        places.items[number].since_s = fmax(places.items[number].since_s, unfinished->since_s);
    }
    if (places.count)
        fputs("\nLast seen\n", page->out);
    for (size_t i = 0; i < shown(page, places.count, MOST_UNFINISHED); i++) {
        const struct place *place = &places.items[i];
        const struct site *site = &study->sites.items[place->first->site];
        const char *where = site->kind == CALL_NONE
                                ? "computing"
                                : words_format(page->words, "%s %s (%s)",
                                               place->first->inside ? "in" : "computing after",
                                               site->call, words_full_place(page->words, site));
        fprintf(page->out, "   %s: %s since %s\n", words_ranks(page->words, &place->ranks), where,
                words_moment(page->words, place->since_s));
    }
    print_rest(page, places.count, MOST_UNFINISHED);
    FOR_EACH (place, &places)
        free(place->ranks.items);
    free(places.items);
    index_free(&keys);
}

static void print_time(const struct page *page)
{
    const struct study *study = page->study;
    struct words *words = page->words;
    struct time_split time = study->time;
    double total = time.computing + time.mpi + time.io + time.waiting;
    if (!(total > 0))
        return;
    fprintf(page->out, "\nTime        %s computing", words_percent(words, time.computing / total));
    if (study->uses_mpi)
        fprintf(page->out, ", %s in MPI", words_percent(words, time.mpi / total));
    if (time.io > total / 1000)
        fprintf(page->out, ", %s in file I/O", words_percent(words, time.io / total));
    if (time.waiting > total / 1000)
        fprintf(page->out, ", %s waiting for threads or input",
                words_percent(words, time.waiting / total));
    fputc('\n', page->out);
    if (study->threads > 1 && isfinite(study->efficiency.parallel))
        fprintf(page->out, "Efficiency  %s = load balance %s x communication %s\n",
                words_percent(words, study->efficiency.parallel),
                words_percent(words, study->efficiency.load_balance),
                words_percent(words, study->efficiency.communication));
    fprintf(page->out, "Coverage    %s of the time is in code that repeats enough to compare\n",
            words_percent(words, study->coverage));
    if (study->no_counters)
        print_wrapped(page, "Counters    ",
                      words_format(words, "not used: %s", study->no_counters));
}

static void print_sites(const struct page *page)
{
    const struct study *study = page->study;
    struct words *words = page->words;
    ARRAY(const struct site *) sites = {0};
    int width = (int)strlen("call");
    FOR_EACH (number, &study->top_sites) {
        const struct site *site = &study->sites.items[*number];

        /* Starting and ending MPI top the list of any short run, and no user can change them. */
        if (page->everything ||
            (sites.count < MOST_SITES && site->kind != CALL_INIT && site->kind != CALL_FINALIZE)) {
            *ARRAY_ADD(&sites) = site;
            width = (int)greater((size_t)width, strnlen(site->call, LONGEST_COMMAND));
        }
    }
    if (sites.count)
        fprintf(page->out, "\n%s%9s %13s %9s  %-*s  %s%s\n", page->bold, "time", "calls", "sent",
                width, "call", "where", page->plain);
    FOR_EACH (listed, &sites) {
        const struct site *site = *listed;
        const char *bytes = site->bytes ? words_bytes(words, site->bytes) : "";
        fprintf(page->out, "%9s %13s %9s  %-*s  %s\n", words_duration(words, site->time_s),
                words_count(words, site->count),
                study->bytes_known || site->bytes ? bytes : "unknown", width,
                words_format(words, "%s", site->call), words_full_place(words, site));
    }
    if (sites.count)
        print_rest(page, study->top_sites.count, sites.count);
    free(sites.items);
}

void text_report(const struct study *study, struct text_options options, FILE *out)
{
    struct words words = {study};
    struct page page = {study,
                        &words,
                        out,
                        options.everything,
                        options.colour ? "\033[1m" : "",
                        options.colour ? "\033[0m" : ""};
    print_heading(&page);
    print_unfinished(&page);
    print_findings(&page);
    print_changes(&page);
    if (study->warnings.count)
        fputc('\n', out);
    FOR_EACH (warning, &study->warnings)
        print_wrapped(&page, "Warning: ", words_format(&words, "%s", warning->message));
    strip_print(&words, options.colour, out);
    print_time(&page);
    print_sites(&page);
    words_free(&words);
}

void text_verdict(const struct study *study, const char *directory, FILE *out)
{
    struct words words = {study};
    const char *detail = explain_ending(&words);
    if (!detail && study->findings.count) {
        const struct finding *finding = &study->findings.items[0];
        detail = words_format(
            &words, "%s%s, %s. %s", study->findings.count > 1 ? "The largest: " : "Where: ",
            words_ranks(&words, &finding->ranks), words_interval(&words, finding->when),
            explain_finding(&words, finding).what);
    } else if ((!detail || !study->ranks.count) && study->warnings.count) {
        detail = words_format(&words, "%s", study->warnings.items[0].message);
    } else if (!detail) {
        detail = words_format(&words, "The run took %s.", words_duration(&words, study->wall_s));
        if (study->threads > 1 && isfinite(study->efficiency.parallel))
            detail = words_format(&words, "The run took %s, at a parallel efficiency of %s.",
                                  words_duration(&words, study->wall_s),
                                  words_percent(&words, study->efficiency.parallel));
    }
    fprintf(out, "rubato: %s\nrubato: %s\nrubato: Details: rubato report %s\n",
            explain_loss(&words), detail, words_shell(&words, directory));
    words_free(&words);
}
