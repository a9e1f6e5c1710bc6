#include "machine/processor.h"

#include "base/array.h"
#include "machine/file.h"

#include <stdlib.h>
#include <string.h>

/* The first two are the kernel's numbers. */
enum maker {
    INTEL = 0,
    AMD = 2,
    ARM = 0x10000,
    NO_MAKER
};

struct model {
    unsigned long maker, family, number; /* on Arm, the family is the implementer */
};

static const struct row {
    struct processor processor;
    struct model first;
    unsigned long last;
} ROWS[] = {
#define PROCESSOR(name, maker, family, first, last, folders, front_end, memory) \
    {{name, folders, front_end, memory}, {maker, family, first}, last},
#include "machine/processors.def"
    {{"other", ""}, {NO_MAKER}, 0},
};

/* From /sys rather than by an instruction, so that another machine can be replayed. */
static struct model own_model(void)
{
    static const char X86[] = "cpu:type:x86,ven0000fam0000mod0000";
    char text[sizeof X86];
    if (file_read_sys("/sys/devices/system/cpu/modalias", text, sizeof text) == sizeof X86 - 1 &&
        !strncmp(text, X86, 16)) {
        text[20] = '\0'; /* the f of "fam" would pass for a digit */
        return (struct model){strtoul(text + 16, NULL, 16), strtoul(text + 23, NULL, 16),
                              strtoul(text + 30, NULL, 16)};
    }
    if (!file_read_sys("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", text,
                       sizeof text))
        return (struct model){NO_MAKER};
    unsigned long id = strtoul(text, NULL, 16);
    return (struct model){ARM, id >> 24 & 0xff, id >> 4 & 0xfff};
}

const struct processor *processor_here(void)
{
    struct model own = own_model();
    const struct row *row = ROWS;
    while (row->first.maker != NO_MAKER &&
           (row->first.maker != own.maker || row->first.family != own.family ||
            own.number < row->first.number || own.number > row->last))
        row++;
    return &row->processor;
}

const struct processor *processor_named(const char *name)
{
    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++)
        if (!strcasecmp(row->processor.name, name))
            return &row->processor;
    return NULL;
}

const struct processor *processor_at(unsigned index)
{
    return index < COUNT_OF(ROWS) ? &ROWS[index].processor : NULL;
}
