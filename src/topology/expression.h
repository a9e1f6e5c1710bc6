/* LIKWID's language for lists of CPUs, such as `S0:0-3@S1:0-3`; docs/placement.md has its forms. */
#pragma once

#include "topology/topology.h"

/*
 * Appends the CPUs that `text` names, all of which exist and are allowed. An error quotes the
 * faulty part of the text. The caller frees `cpus->items` either way.
 */
bool expression_evaluate(const struct topology *topology, const char *text, cpu_order *cpus,
                         struct error *error);

/* Finds the faults that it would have on every machine. */
bool expression_check_form(const char *text, struct error *error);

/* Whether it names GPUs, which only a `detailed` topology has. */
bool expression_needs_detail(const char *text);

/* Has `request` load no more of the machine than `text` needs. */
void expression_narrow(const char *text, struct topology_request *request);

/* The domain of this name, if it has an allowed CPU; else null, and the error says why. */
const struct domain *expression_domain(const struct topology *topology, const char *name,
                                       struct error *error);
