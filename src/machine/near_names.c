#include "machine/near_names.h"

#include "base/units.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Tools differ in case and in how they join words. */
static size_t fold(const char *name, char folded[NEAR_NAME_SIZE])
{
    size_t length = 0;
    for (; name[length] && length < NEAR_NAME_SIZE - 1; length++)
        folded[length] =
            strchr("-.:", name[length]) ? '_' : (char)tolower((unsigned char)name[length]);
    folded[length] = '\0';
    return length;
}

/* Levenshtein's. */
static uint64_t edit_distance(const char *a, const char *b, size_t b_length)
{
    uint8_t row[NEAR_NAME_SIZE];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = (uint8_t)j;
    for (; *a; a++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            uint64_t best = lesser(diagonal + (*a != b[j - 1]), lesser(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = (uint8_t)best;
        }
    }
    return row[b_length];
}

void near_names_consider(struct near_names *near, const char *known)
{
    char wanted[NEAR_NAME_SIZE];
    char folded[NEAR_NAME_SIZE];
    size_t wanted_length = fold(near->wanted, wanted);
    uint64_t distance = edit_distance(wanted, folded, fold(known, folded));
    bool is_part = wanted_length > 2 && strstr(folded, wanted);
    if (!strcmp(known, near->wanted) || (distance > 1 + wanted_length / 4 && !is_part))
        return;
    for (unsigned i = 0; i < near->count; i++)
        if (!strcmp(near->names[i], known))
            return;
    unsigned place = near->count;
    for (; place && near->distances[place - 1] > distance; place--) {
        if (place < NEAR_NAMES) {
            near->distances[place] = near->distances[place - 1];
            memcpy(near->names[place], near->names[place - 1], NEAR_NAME_SIZE);
        }
    }
    if (place == NEAR_NAMES)
        return;
    near->distances[place] = (unsigned)distance;
    snprintf(near->names[place], NEAR_NAME_SIZE, "%s", known);
    near->count += near->count < NEAR_NAMES;
}

bool near_names_suggest(const struct near_names *near, struct error *error)
{
    for (unsigned i = 0; i < near->count; i++) {
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, "%s%s",
                 i ? ", " : "; near matches: ", near->names[i]);
    }
    return false;
}
