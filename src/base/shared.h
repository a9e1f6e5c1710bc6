/* Values that one thread writes and others read, without locks. On x86-64 these are plain moves. */
#pragma once

/* Whoever observes the value also sees all that was written before it was published. */
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define OBSERVE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

/* For figures that stand alone. Only their one writer may POST or ACCRUE. */
#define POST(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define ACCRUE(place, amount) POST(place, PEEK(place) + (amount))

/* For figures with many writers. Gives the new value. */
#define ADD_SHARED(place, amount) __atomic_add_fetch(&(place), amount, __ATOMIC_ACQ_REL)
