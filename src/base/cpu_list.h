/* Sets of CPUs, as the kernel writes them: "0-3,8". */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Returns false if the text is no such list. CPUs beyond CPU_SETSIZE are left out. */
bool cpu_list_parse(const char *text, cpu_set_t *set);

/* The same for a set of any size, as CPU_SET_S takes. */
bool cpu_list_parse_sized(const char *text, size_t bytes, cpu_set_t *set);
