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

/* Puts a node at the head of a list that any thread may read or add to, through its `link`. */
#define PUSH_SHARED(head, node, link)                                                             \
    for ((node)->link = __atomic_load_n(&(head), __ATOMIC_ACQUIRE); !__atomic_compare_exchange_n( \
             &(head), &(node)->link, node, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);)

/* In the child of a fork: what the parent took is left where it is and no longer counted. */
void arena_restart(void);
