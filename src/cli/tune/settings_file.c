#include "cli/tune/settings_file.h"

#include "views/export.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

const char *words_level(struct words *words, enum knob knob, uint64_t value)
{
    const struct knob_row *row = &KNOB_ROWS[knob];
    return value ? words_format(words, "%.7g%s%s", (double)value / row->per_unit,
                                *row->unit ? " " : "", row->unit)
                 : "default";
}

static void print_change(const struct space *space, point around, point where, FILE *out)
{
    struct words words = {0};
    struct knob_setting setting = space_setting(space, where);
    for (enum knob knob = 0; knob < KNOBS; knob++)
        if (point_level(where, knob) != point_level(around, knob))
            fprintf(out, "%s = %s\n", KNOB_ROWS[knob].name,
                    words_level(&words, knob, setting.of[knob]));
    words_free(&words);
}

static FILE *create(const char *path, struct error *error)
{
    unlink(path);
    return export_create(path, error);
}

bool settings_write(const char *path, const struct campaign *campaign,
                    const struct variant *variant, struct error *error)
{
    FILE *out = create(path, error);
    if (!out)
        return false;
    fprintf(
        out,
        "# For `rubato run --tuned`, tuned for %s. The knobs are threads, core, uncore and power.\n"
        "# Those above the first [region] are for the whole run.\n",
        OBJECTIVE_NAMES[campaign->goal.objective]);
    print_change(&campaign->space, DEFAULT_POINT, variant->whole, out);
    for (size_t i = 0; i < campaign->regions.count; i++) {
        const struct tunable *region = &campaign->regions.items[i];
        if (variant->of_region[i] == variant->whole)
            continue;
        if (strcmp(region->label, region->name) != 0)
            fprintf(out, "\n# %s", region->label);
        fprintf(out, "\n[%s]\n", region->name);
        print_change(&campaign->space, variant->whole, variant->of_region[i], out);
    }
    return export_close(out, path, error);
}

bool settings_write_plan(const char *path, const struct campaign *campaign, const struct plan *plan,
                         struct error *error)
{
    FILE *out = create(path, error);
    if (!out)
        return false;
    for (size_t i = 0; plan && i < campaign->regions.count; i++) {
        const struct tunable *region = &campaign->regions.items[i];
        if (!campaign->is_whole)
            fprintf(out, "[%s]\npasses = %" PRIu64 "\n", region->name, region->passes_a_turn);
        for (size_t turn = 0; turn < plan->counts[i]; turn++) {
            fputs(turn ? "or\n" : "", out);
            print_change(&campaign->space, DEFAULT_POINT, plan->turns[i][turn], out);
        }
    }
    return export_close(out, path, error);
}
