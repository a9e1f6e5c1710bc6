#include "model/ceilings.h"

#include "base/memory.h"
#include "machine/config.h"
#include "machine/near_names.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const LEVEL_NAMES[LEVELS] = {"l1", "l2", "l3", "memory"};

static const char *const MIX_NAMES[MIXES] = {"load", "store", "copy",   "update",
                                             "ddot", "daxpy", "stream", "triad"};

/* Looks for one key among all that a file may have. */
struct search {
    struct near_names near;
    bool found, suggests;
    double *place; /* null for a key that the model does not use */
};

__attribute__((format(printf, 3, 4))) static void offer(struct search *search, double *place,
                                                        const char *format, ...)
{
    char key[NEAR_NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    if (!strcasecmp(key, search->near.wanted)) {
        search->found = true;
        search->place = place;
    } else if (search->suggests) {
        near_names_consider(&search->near, key);
    }
}

static void offer_core(struct search *search, struct ceilings *ceilings)
{
    static const char *const UNUSED[] = {"format",
                                         "sockets",
                                         "numa_nodes",
                                         "cores",
                                         "all_cores.threads",
                                         "all_cores.double_flops_per_s",
                                         "all_cores.single_flops_per_s"};
    static const struct {
        const char *name;
        enum width width;
    } SETS[] = {{"scalar", WIDTH_SCALAR},
                {"sse2", WIDTH_128},
                {"neon", WIDTH_128},
                {"avx2", WIDTH_256},
                {"avx512", WIDTH_512}};
    for (size_t i = 0; i < COUNT_OF(UNUSED); i++)
        offer(search, NULL, "%s", UNUSED[i]);
    offer(search, &ceilings->clock_hz, "core.clock_hz");
    offer(search, &ceilings->integer_per_s, "core.integer_operations_per_s");
    offer(search, &ceilings->divides_per_s, "core.divides_per_s");
    offer(search, &ceilings->add_latency_s, "core.add_latency_s");
    offer(search, &ceilings->multiply_latency_s, "core.multiply_latency_s");
    offer(search, &ceilings->fma_latency_s, "core.fma_latency_s");
    for (size_t i = 0; i < COUNT_OF(SETS); i++) {
        struct width_ceilings *width = &ceilings->widths[SETS[i].width];
        offer(search, NULL, "core.%s.bits", SETS[i].name);
        offer(search, &width->flops_per_s[0], "core.%s.double_flops_per_s", SETS[i].name);
        offer(search, &width->flops_per_s[1], "core.%s.single_flops_per_s", SETS[i].name);
        offer(search, &width->loads_per_s, "core.%s.loads_per_s", SETS[i].name);
        offer(search, &width->stores_per_s, "core.%s.stores_per_s", SETS[i].name);
    }
}

static void offer_level(struct search *search, struct level_ceilings *level, const char *name)
{
    offer(search, &level->size_bytes, "%s.size_bytes", name);
    offer(search, NULL, "%s.line_bytes", name);
    offer(search, NULL, "%s.shared_by_cores", name);
    offer(search, NULL, "%s.latency_s", name);
    for (int all = 0; all < 2; all++) {
        const char *who = all ? "all_cores" : "one_core";
        offer(search, NULL, "%s.%s.measured_bytes", name, who);
        for (enum mix mix = 0; mix < MIXES; mix++) {
            offer(search, all ? NULL : &level->bytes_per_s[mix], "%s.%s.%s_bytes_per_s", name, who,
                  MIX_NAMES[mix]);
            offer(search, NULL, "%s.%s.%s_nontemporal_bytes_per_s", name, who, MIX_NAMES[mix]);
        }
    }
}

static void offer_all(struct search *search, struct ceilings *ceilings)
{
    offer_core(search, ceilings);
    for (unsigned level = 0; level < LEVELS; level++)
        offer_level(search, &ceilings->levels[level], LEVEL_NAMES[level]);
}

static bool take(const char *path, const struct setting *setting, struct ceilings *ceilings,
                 struct error *error)
{
    if (!*setting->value)
        return error_set(error, "%s:%u: %s has no value; give one, or leave the line out", path,
                         setting->line, setting->key);
    if (!strcasecmp(setting->key, "name"))
        return snprintf(ceilings->name, sizeof ceilings->name, "%s", setting->value) >= 0;
    if (!strcasecmp(setting->key, "architecture"))
        return snprintf(ceilings->architecture, sizeof ceilings->architecture, "%s",
                        setting->value) >= 0;
    struct search search = {{setting->key}};
    offer_all(&search, ceilings);
    if (!search.found) {
        search.suggests = true;
        offer_all(&search, ceilings);
        error_set(error, "%s:%u: a machine file has no key %s", path, setting->line, setting->key);
        return near_names_suggest(&search.near, error);
    }
    char *end;
    double value = strtod(setting->value, &end);
    if (*end || !isfinite(value) || value <= 0)
        return error_set(
            error,
            "%s:%u: %s must be a number above 0 without a unit, such as 2.5e10, and not `%s`", path,
            setting->line, setting->key, setting->value);
    if (!strcasecmp(setting->key, "format") && value != 1)
        return error_set(
            error,
            "%s:%u: this version reads format 1; write the file anew with `rubato bench --machine`",
            path, setting->line);
    if (search.place)
        *search.place = value;
    return true;
}

static bool check_whole(const char *path, unsigned line, const struct ceilings *ceilings,
                        struct error *error)
{
    double peak = 0, smaller = 0;
    for (enum width width = 0; width < WIDTHS; width++)
        peak += ceilings->widths[width].flops_per_s[0];
    if (peak <= 0)
        return error_set(error,
                         "%s:%u: the file ends without a peak; add one such as "
                         "`core.avx2.double_flops_per_s = 4e10`",
                         path, line);
    if (ceilings_bandwidth(ceilings, CACHES, MIX_STREAM) <= 0)
        return error_set(error,
                         "%s:%u: the file ends without a bandwidth; add one such as "
                         "`memory.one_core.stream_bytes_per_s = 2e10`",
                         path, line);
    for (unsigned level = 0; level < CACHES; level++) {
        double size = ceilings->levels[level].size_bytes;
        if (ceilings_bandwidth(ceilings, level, MIX_STREAM) > 0 && size <= smaller)
            return error_set(error,
                             "%s:%u: %s has a bandwidth, so give it a %s.size_bytes above that of "
                             "the cache before",
                             path, line, LEVEL_NAMES[level], LEVEL_NAMES[level]);
        smaller = fmax(smaller, size);
    }
    return true;
}

bool ceilings_read(const char *path, struct ceilings *ceilings, struct error *error)
{
    struct config *config = memory_zeroed(1, sizeof *config);
    bool done = config_read(path, config, error);
    unsigned last = 1;
    *ceilings = (struct ceilings){0};
    snprintf(ceilings->name, sizeof ceilings->name, "%s", path);
    for (size_t i = 0; done && i < config->count; i++) {
        done = take(path, &config->settings[i], ceilings, error);
        last = config->settings[i].line;
    }
    free(config);
    return done && check_whole(path, last, ceilings, error);
}

double ceilings_bandwidth(const struct ceilings *ceilings, unsigned level, enum mix mix)
{
    const double *rates = ceilings->levels[level].bytes_per_s;
    double rate = rates[mix] > 0 ? rates[mix] : rates[MIX_STREAM];
    for (enum mix other = 0; rate <= 0 && other < MIXES; other++)
        rate = rates[other];
    return rate;
}
