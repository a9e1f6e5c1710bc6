#include "topology/expression.h"

#include "base/memory.h"
#include "base/units.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The most of an expression that a message repeats. */
static const int QUOTED = 200;

static const struct {
    enum domain_kind kind;
    const char *plural;
} KINDS[] = {{DOMAIN_NODE, "node"},         {DOMAIN_SOCKET, "sockets"},
             {DOMAIN_DIE, "dies"},          {DOMAIN_CACHE, "last-level caches"},
             {DOMAIN_MEMORY, "NUMA nodes"}, {DOMAIN_GPU, "GPUs"}};

/* A stretch of the expression. */
struct span {
    const char *start, *end;
};

struct reading {
    const struct topology *topology; /* null if only the form is checked */
    const char *text;
    cpu_order *cpus;
    struct error *error;
};

static int length_of(struct span span)
{
    return (int)lesser((uint64_t)(span.end - span.start), (uint64_t)QUOTED);
}

__attribute__((format(printf, 3, 4))) static bool fault(const struct reading *reading,
                                                        struct span span, const char *format, ...)
{
    char why[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    size_t column = (size_t)(span.start - reading->text) + 1;
    if (span.start == reading->text && !*span.end)
        return error_set(reading->error, "`%.*s`: %s", QUOTED, reading->text, why);
    if (span.start == span.end)
        return error_set(reading->error, "`%.*s`, at character %zu: %s", QUOTED, reading->text,
                         column, why);
    return error_set(reading->error, "`%.*s`, at `%.*s` (character %zu): %s", QUOTED, reading->text,
                     length_of(span), span.start, column, why);
}

/* Takes what comes before the next `separator` off `rest`. Returns false once nothing is left. */
static bool split(struct span *rest, char separator, struct span *part)
{
    if (!rest->start)
        return false;
    const char *found = memchr(rest->start, separator, (size_t)(rest->end - rest->start));
    *part = (struct span){rest->start, found ? found : rest->end};
    rest->start = found ? found + 1 : NULL;
    return true;
}

static bool is_word(struct span span, const char *word)
{
    size_t length = strlen(word);
    return (size_t)(span.end - span.start) == length && strncasecmp(span.start, word, length) == 0;
}

static bool read_number(const struct reading *reading, struct span span, unsigned least,
                        const char *what, unsigned *number)
{
    *number = 0;
    if (span.start == span.end)
        return fault(reading, span, "%s is missing", what);
    for (const char *at = span.start; at < span.end; at++) {
        if (!isdigit((unsigned char)*at))
            return fault(reading, span, "expected %s", what);
        *number = *number * 10 + (unsigned)(*at - '0');
        if (*number > MOST_CPUS * MOST_CPUS)
            return fault(reading, span, "%s cannot be so large", what);
    }
    return *number >= least || fault(reading, span, "%s must be at least %u", what, least);
}

static bool add(const struct reading *reading, struct span span, unsigned cpu)
{
    if (reading->cpus->count >= MOST_CPUS)
        return fault(reading, span, "an expression can name at most %d CPUs", MOST_CPUS);
    *ARRAY_ADD(reading->cpus) = cpu;
    return true;
}

/* The row of KINDS for a domain's name, which may lack its number; beyond them if it is no name. */
static size_t kind_of(struct span name)
{
    size_t kind = 0;
    if (name.start == name.end)
        return COUNT_OF(KINDS);
    while (kind < COUNT_OF(KINDS) && toupper((unsigned char)*name.start) != (int)KINDS[kind].kind)
        kind++;
    for (const char *at = name.start + 1; at < name.end; at++)
        if (!isdigit((unsigned char)*at))
            return COUNT_OF(KINDS);
    return kind;
}

static void fault_of_absence(const struct reading *reading, struct span span, size_t kind)
{
    size_t count = topology_count(reading->topology, KINDS[kind].kind);
    char letter = (char)KINDS[kind].kind;
    if (!count)
        fault(reading, span, "the machine has no %s", KINDS[kind].plural);
    else if (count == 1)
        fault(reading, span, "there is no such domain; the machine has only %c%s", letter,
              letter == DOMAIN_NODE ? "" : "0");
    else
        fault(reading, span, "there is no such domain; the machine's %s are %c0 to %c%zu",
              KINDS[kind].plural, letter, letter, count - 1);
}

static const struct domain *read_domain(const struct reading *reading, struct span span)
{
    static const struct domain ANY;
    size_t kind = kind_of(span);
    if (kind == COUNT_OF(KINDS)) {
        fault(reading, span, "expected a domain, such as N, S0, D0, C0, M0 or G0");
        return NULL;
    }
    if (!reading->topology)
        return &ANY;
    char name[32];
    snprintf(name, sizeof name, "%.*s", length_of(span), span.start);
    const struct domain *domain = topology_domain(reading->topology, name);
    if (domain && domain->cpus.count)
        return domain;
    if (!domain) {
        fault_of_absence(reading, span, kind);
    } else if (!domain->all.count) {
        fault(reading, span, "%s is memory without CPUs", domain->name);
    } else {
        char *allowed = cpu_order_ranges(&reading->topology->domains.items->cpus);
        fault(reading, span, "no CPU of %s is allowed; this job has %s", domain->name, allowed);
        free(allowed);
    }
    return NULL;
}

static bool add_cpu(const struct reading *reading, struct span span, unsigned number)
{
    const struct cpu *cpu = topology_cpu(reading->topology, number);
    if (cpu && cpu->allowed)
        return add(reading, span, number);
    const struct domain *node = reading->topology->domains.items;
    char *others = cpu_order_ranges(cpu ? &node->cpus : &node->all);
    if (cpu)
        fault(reading, span,
              "CPU %u is not allowed; this job has %.200s, and `N:0` names the first of those",
              number, others);
    else
        fault(reading, span, "there is no CPU %u; the machine has %s", number, others);
    free(others);
    return false;
}

static bool add_place(const struct reading *reading, struct span span, const struct domain *domain,
                      const cpu_order *places, unsigned place)
{
    if (place < places->count)
        return add(reading, span, places->items[place]);
    return fault(reading, span, "%s has %zu %sCPU%s, so its last place is %zu", domain->name,
                 places->count, domain->cpus.count < domain->all.count ? "allowed " : "",
                 places->count == 1 ? "" : "s", places->count - 1);
}

/* `0,2,4-5`, of places in a domain, or of the system's numbers if there is none. */
static bool read_list(const struct reading *reading, struct span list, const struct domain *domain)
{
    const char *what = domain ? "a place's number" : "a CPU's number";
    cpu_order places = domain && reading->topology ? topology_cores_first(reading->topology, domain)
                                                   : (cpu_order){0};
    bool good = true;
    for (struct span item; good && split(&list, ',', &item);) {
        struct span to = item, from = item;
        unsigned first, last;
        split(&to, '-', &from);
        good = read_number(reading, from, 0, what, &first) &&
               read_number(reading, to.start ? to : from, 0, what, &last);
        for (unsigned at = first; good && reading->topology; at = first < last ? at + 1 : at - 1) {
            good =
                domain ? add_place(reading, item, domain, &places, at) : add_cpu(reading, item, at);
            if (at == last)
                break;
        }
    }
    free(places.items);
    return good;
}

/* `DOMAIN[:n[:chunk:stride[:offset]]]`. At the domain's end it starts again from the offset. */
static bool read_strided(const struct reading *reading, struct span whole, struct span rest)
{
    static const char *const WHAT[] = {"the number of threads", "the chunk", "the stride",
                                       "the offset"};
    struct span field = {whole.end, whole.end};
    split(&rest, ':', &field);
    const struct domain *domain = read_domain(reading, field);
    if (!domain)
        return false;
    size_t size = domain->cpus.count, given = 0;
    unsigned values[] = {(unsigned)size, 1, 1, 0};
    for (; split(&rest, ':', &field); given++) {
        if (given == COUNT_OF(values))
            return fault(reading, field, "nothing can follow the offset");
        if (!read_number(reading, field, given < 2, WHAT[given], &values[given]))
            return false;
    }
    if (given == 2)
        return fault(reading, field, "a chunk needs a stride, as in E:N:4:2:4");
    if (!reading->topology)
        return true;
    unsigned left = values[0], chunk = values[1], stride = values[2], offset = values[3];
    if (offset >= size)
        return fault(reading, field, "the offset is beyond the %zu CPUs of %s", size, domain->name);
    for (size_t start = offset; left; start = start + stride < size ? start + stride : offset)
        for (size_t at = start; left && at < start + chunk && at < size; at++, left--)
            if (!add(reading, whole, domain->cpus.items[at]))
                return false;
    return true;
}

enum policy {
    SCATTER,  /* to each domain in turn, cores first */
    BALANCED, /* domain by domain, the threads of a core adjacent */
    CBALANCED /* domain by domain, with second threads only where cores run out */
};

static const char *const POLICIES[] = {"scatter", "balanced", "cbalanced"};

/* What one domain contributes to a spread. */
struct share {
    const struct domain *domain;
    cpu_order cores_first;
    size_t count;
};

/* `cores` is what the largest domain has. */
static bool add_share(const struct reading *reading, struct span whole, const struct share *share,
                      enum policy policy, size_t cores)
{
    const cpu_order *cpus = &share->domain->cpus;
    size_t adjacent = share->count;
    if (policy == CBALANCED && adjacent)
        adjacent =
            lesser(adjacent, advance(cores, adjacent) * (cpus->count / share->domain->cores));
    cpu_order taken = {cpus->items, adjacent};
    FOR_EACH (cpu, &taken)
        if (!add(reading, whole, *cpu))
            return false;
    size_t left = share->count - adjacent;
    for (const unsigned *cpu = share->cores_first.items; left; cpu++) {
        if (cpu_order_has(&taken, *cpu))
            continue;
        if (!add(reading, whole, *cpu))
            return false;
        left--;
    }
    return true;
}

/* Deals `count` threads out to the domains that still have a CPU to give. */
static bool spread(const struct reading *reading, struct span whole, const struct domain *only,
                   enum domain_kind kind, enum policy policy, size_t count)
{
    ARRAY(struct share) shares = {0};
    FOR_EACH (domain, &reading->topology->domains)
        if (only ? domain == only : domain->kind == kind)
            *ARRAY_ADD(&shares) =
                (struct share){domain, topology_cores_first(reading->topology, domain)};
    size_t cores = 0;
    FOR_EACH (share, &shares)
        cores = greater(cores, share->domain->cores);
    bool good = true;
    for (size_t round = 0; good && count; round++) {
        FOR_EACH (share, &shares) {
            if (!good || !count || round >= share->cores_first.count)
                continue;
            share->count++;
            count--;
            good = policy != SCATTER || add(reading, whole, share->cores_first.items[round]);
        }
    }
    FOR_EACH (share, &shares) {
        good = good && (policy == SCATTER || add_share(reading, whole, share, policy, cores));
        free(share->cores_first.items);
    }
    free(shares.items);
    return good;
}

/* `KIND:policy[:n]` */
static bool read_spread(const struct reading *reading, struct span whole, struct span letter,
                        struct span rest)
{
    struct span word = rest;
    split(&rest, ':', &word);
    size_t policy = 0, kind = kind_of(letter), available = 0;
    while (policy < COUNT_OF(POLICIES) && !is_word(word, POLICIES[policy]))
        policy++;
    if (policy == COUNT_OF(POLICIES))
        return fault(reading, word, "expected a list of places, scatter, balanced or cbalanced");

    const struct domain *only = NULL;
    bool names_kind = kind < COUNT_OF(KINDS) && length_of(letter) == 1;
    if (!names_kind && !(only = read_domain(reading, letter)))
        return false;
    unsigned count = 0;
    if (rest.start && !read_number(reading, rest, 1, "the number of threads", &count))
        return false;
    if (!reading->topology)
        return true;
    FOR_EACH (domain, &reading->topology->domains)
        available +=
            (only ? domain == only : domain->kind == KINDS[kind].kind) * domain->cpus.count;
    if (!available)
        return fault(reading, letter, "the machine has no %s near an allowed CPU",
                     KINDS[kind].plural);
    if (count > available)
        return fault(reading, rest, "there are only %zu CPUs to spread over", available);
    return spread(reading, whole, only, only ? only->kind : KINDS[kind].kind, (enum policy)policy,
                  count ? count : available);
}

static bool read_part(const struct reading *reading, struct span whole)
{
    if (whole.start == whole.end)
        return fault(reading, whole, "expected CPUs, such as 0-3, S0:0-3, E:N:4 or S:scatter");
    if (!isalpha((unsigned char)*whole.start))
        return read_list(reading, whole, NULL);
    struct span rest = whole, head = whole;
    split(&rest, ':', &head);
    if (is_word(head, "E"))
        return read_strided(reading, whole, rest);
    if (!rest.start)
        return read_strided(reading, whole, whole);
    bool lettered = rest.start < rest.end && isalpha((unsigned char)*rest.start);
    if (is_word(head, "L")) {
        if (!lettered)
            return read_list(reading, rest,
                             reading->topology ? reading->topology->domains.items : NULL);
        split(&rest, ':', &head);
        if (!rest.start)
            rest = (struct span){whole.end, whole.end};
    } else if (lettered) {
        return read_spread(reading, whole, head, rest);
    }
    const struct domain *domain = read_domain(reading, head);
    return domain && read_list(reading, rest, domain);
}

bool expression_evaluate(const struct topology *topology, const char *text, cpu_order *cpus,
                         struct error *error)
{
    struct reading reading = {topology, text, cpus, error};
    for (struct span rest = {text, text + strlen(text)}, part; split(&rest, '@', &part);)
        if (!read_part(&reading, part))
            return false;
    return true;
}

bool expression_check_form(const char *text, struct error *error)
{
    return expression_evaluate(NULL, text, NULL, error);
}

bool expression_needs_detail(const char *text)
{
    return strpbrk(text, "Gg");
}

void expression_narrow(const char *text, struct topology_request *request)
{
    request->detailed = expression_needs_detail(text);
    request->without_caches = true;
    for (const char *at = text; (at = strpbrk(at, "Cc")); at++)
        request->without_caches &= isalpha((unsigned char)at[1]) != 0; /* as in "scatter" */
}

const struct domain *expression_domain(const struct topology *topology, const char *name,
                                       struct error *error)
{
    return read_domain(&(struct reading){topology, name, NULL, error},
                       (struct span){name, name + strlen(name)});
}
