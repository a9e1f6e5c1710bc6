#include "base/cpu_list.h"

#include <ctype.h>
#include <stdlib.h>

bool cpu_list_parse(const char *text, cpu_set_t *set)
{
    CPU_ZERO(set);
    for (char *end; isdigit((unsigned char)*text); text = end + 1) {
        size_t first = strtoul(text, &end, 10);
        size_t last =
            end[0] == '-' && isdigit((unsigned char)end[1]) ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, set);
        if (*end != ',' || first > last)
            return first <= last && (*end == '\0' || *end == '\n');
    }
    return false;
}
