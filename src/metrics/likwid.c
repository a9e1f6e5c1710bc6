#include "metrics/likwid.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *likwid, *perf;
} NAMES[] = {
    {"INSTR_RETIRED_ANY", "instructions"},
    {"CPU_CLK_UNHALTED_CORE", "cycles"},
    {"CPU_CLK_UNHALTED_REF", "ref-cycles"},
    {"CPU_CLOCKS_UNHALTED", "cycles"},
    {"ACTUAL_CPU_CLOCK", "cycles"},
    {"MAX_CPU_CLOCK", "msr/mperf/"},
    {"RETIRED_BRANCH_INSTR", "branches"},
    {"RETIRED_MISP_BRANCH_INSTR", "branch-misses"},
    {"TOPDOWN_SLOTS", "slots"},
    {"PWR_PKG_ENERGY", "power/energy-pkg/"},
    {"RAPL_PKG_ENERGY", "power/energy-pkg/"},
    {"PWR_PP0_ENERGY", "power/energy-cores/"},
    {"PWR_DRAM_ENERGY", "power/energy-ram/"},
    {"PWR_PLATFORM_ENERGY", "power/energy-psys/"},
    {"RAPL_CORE_ENERGY", "power_core/energy-core/"},
};

/* As libpfm4 spells them. */
static const struct {
    const char *likwid, *pfm;
} OPTIONS[] = {
    {"EDGEDETECT", ":e"}, {"INVERT", ":i"},   {"ANYTHREAD", ":t"},
    {"THRESHOLD", ":c"},  {"KERNEL", ":u:k"},
};

/* The kernel gives memory traffic in bytes, and LIKWID in lines. */
static const double LINE_BYTES = 64;

char *likwid_counter_mark(char *text)
{
    static const char *const KINDS[] = {"PMC", "FIXC", "PWR", "MBOX"};
    for (char *mark = strchr(text, ':'); mark; mark = strchr(mark + 1, ':')) {
        for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
            size_t length = strlen(KINDS[i]);
            if (!strncasecmp(mark + 1, KINDS[i], length) &&
                isdigit((unsigned char)mark[1 + length]))
                return mark;
        }
    }
    return NULL;
}

static bool translate_options(const char *options, char suffix[EVENT_NAME_SIZE],
                              struct error *error)
{
    for (*suffix = '\0'; *options; options += strcspn(options, ":"), options += *options == ':') {
        size_t length = strcspn(options, ":=");
        size_t i = 0;
        while (i < COUNT_OF(OPTIONS) && (strlen(OPTIONS[i].likwid) != length ||
                                         strncasecmp(options, OPTIONS[i].likwid, length) != 0))
            i++;
        if (i == COUNT_OF(OPTIONS))
            return error_set(
                error, "LIKWID's option %.*s has no translation; write the event as PMU/TERM,.../",
                (int)length, options);
        size_t used = strlen(suffix);
        snprintf(suffix + used, EVENT_NAME_SIZE - used, options[length] == '=' ? "%s=%lu" : "%s",
                 OPTIONS[i].pfm, strtoul(options + length + (options[length] == '='), NULL, 0));
    }
    return true;
}

/* MBOX3C0 is a counter of the fourth memory channel. */
static bool find_channel(struct group_event *event, struct named_event *resolved,
                         struct error *error)
{
    bool reads = !strcasecmp(event->name, "CAS_COUNT_RD");
    if (!reads && strcasecmp(event->name, "CAS_COUNT_WR") != 0)
        return error_set(error,
                         "of LIKWID's MBOX events, only CAS_COUNT_RD and _WR have a translation");
    char name[EVENT_NAME_SIZE];
    snprintf(name, sizeof name, "uncore_imc_%ld/cas_count_%s/", strtol(event->label + 4, NULL, 10),
             reads ? "read" : "write");
    event->factor = 1 / LINE_BYTES;
    bool found = event_find(name, resolved, error);
    *resolved->unit = '\0';
    return found;
}

/* LIKWID joins an event and its mask with an underscore, like the words within each. */
static bool find_joined(const char *joined, const char *suffix, struct named_event *resolved)
{
    for (const char *joint = joined + strlen(joined); joint;
         joint = memrchr(joined, '_', (size_t)(joint - joined))) {
        char name[2 * EVENT_NAME_SIZE];
        snprintf(name, sizeof name, "%.*s%s%s%s", (int)(joint - joined), joined, *joint ? ":" : "",
                 joint + (*joint != '\0'), suffix);
        if (event_find(name, resolved, &(struct error){0}))
            return true;
    }
    return false;
}

bool likwid_find(struct group_event *event, struct named_event *resolved, struct error *error)
{
    char suffix[EVENT_NAME_SIZE];
    snprintf(resolved->name, sizeof resolved->name, "%s", event->name);
    if (!translate_options(event->options, suffix, error))
        return false;
    if (!strncasecmp(event->label, "MBOX", 4) && !strchr(event->name, '/'))
        return find_channel(event, resolved, error);
    const char *name = event->name;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (!strcasecmp(name, NAMES[i].likwid))
            name = NAMES[i].perf;
    char whole[2 * EVENT_NAME_SIZE];
    snprintf(whole, sizeof whole, "%s%s", name, strcmp(suffix, ":u:k") ? suffix : ":uk");
    if (event_find(whole, resolved, error) ||
        (!strpbrk(name, ":/") && find_joined(name, suffix, resolved)))
        return true;
    snprintf(resolved->name, sizeof resolved->name, "%s", whole);
    return false;
}
