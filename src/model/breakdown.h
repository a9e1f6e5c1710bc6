/* A count by category, and by function, loop and line of the source. Texts belong to the image. */
#pragma once

#include "model/model.h"

extern const struct quantity_row {
    const char *key, *words;
} QUANTITY_ROWS[QUANTITIES];

struct costs {
    poly of[QUANTITIES];
};

struct part {
    const char *function;
    struct position position;
    poly runs; /* of a loop's machine code, or calls of an import */
    struct costs costs;
};

typedef ARRAY(struct part) part_list;

struct breakdown {
    part_list functions; /* each without those that it calls or inlines */
    part_list loops;     /* each with the loops in it, and without its calls */
    part_list lines;
    part_list imports; /* only their calls are counted */
};

struct costs breakdown_total(const struct count *count);
struct breakdown breakdown_of(struct model *model, const struct count *count);
void breakdown_free(struct breakdown *breakdown);
