/*
 * What loaded modules export and are bound to, read from their own tables. Unlike dlsym this does
 * not wait for a dlopen, whose constructors may themselves be waiting for the calling thread.
 */
#pragma once

#include <stdint.h>

/* The function of that name in the module that holds `address`, or null. */
void *dynamic_function(uintptr_t address, const char *name);

/* The function of that name, if exactly one module other than the recorder has one. */
void *dynamic_sole_function(const char *name);

/*
 * The function of that name in a module, other than the recorder, to which the dynamic linker has
 * already bound one of the caller's calls. Only calls count whose names start with one of
 * `prefixes`, which ends in null.
 */
void *dynamic_bound_function(uintptr_t caller, const char *const *prefixes, const char *name);
