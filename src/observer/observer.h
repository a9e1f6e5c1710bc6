/*
 * The observer of `run --blocked`: a process beside the program that follows its threads through
 * the scheduler, and adds to the recording what they did while few of them were active.
 */
#pragma once

#include "base/error.h"

/* Serves the requests of machine/observer_link.h until nothing is left to observe. */
bool observer_serve(const char *directory, int listener, struct error *error);
