/* Fixed pieces of work. When they slow down, the machine did, whatever the program is doing. */
#pragma once

#include <stdint.h>

/* Independent chains of integer arithmetic, about 20 us of them. Returns clock ticks. */
uint64_t probe_arithmetic(void);

/* A chain of loads that all miss the caches, about 4 us. Returns ticks, or 0 where it cannot. */
uint64_t probe_memory(void);
