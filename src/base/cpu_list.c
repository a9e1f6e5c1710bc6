#include "base/cpu_list.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

bool cpu_list_parse_sized(const char *text, size_t bytes, cpu_set_t *set)
{
    CPU_ZERO_S(bytes, set);
    for (char *end; isdigit((unsigned char)*text); text = end + 1) {
        size_t first = strtoul(text, &end, 10);
        size_t last =
            end[0] == '-' && isdigit((unsigned char)end[1]) ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < bytes * CHAR_BIT; cpu++)
            CPU_SET_S(cpu, bytes, set);
        if (*end != ',' || first > last)
            return first <= last && (*end == '\0' || *end == '\n');
    }
    return false;
}

bool cpu_list_parse(const char *text, cpu_set_t *set)
{
    return cpu_list_parse_sized(text, sizeof *set, set);
}
