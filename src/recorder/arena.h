/* The recorder's memory. It never comes from malloc, which may be what called the tap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed, on cache lines of its own, and never freed. Null if the system or the limit refuses. */
void *arena_take(size_t size);

/* "" if there is no room. */
const char *arena_copy_text(const char *text);

/* Once this is false, the rest is kept for what exact counts need, and detail is dropped. */
bool arena_has_room_for_detail(void);

/* In the child of a fork: what the parent took is left where it is and no longer counted. */
void arena_restart(void);
