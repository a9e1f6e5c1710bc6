/* Which regions of another tool's trace are what Rubato calls calls. The others are computation. */
#pragma once

#include "format/tables.h"

#include <otf2/OTF2_Definitions.h>

struct region_call {
    const char *name; /* as Rubato's own recorder has it; null if the region is no call */
    enum call_kind kind;
    bool may_send; /* so its bytes are unknown unless the trace gives them */
};

/* What a thread does between parallel regions, as in Rubato's own recordings. */
extern const struct region_call IDLING;

/* The result's name may be `name` itself. */
struct region_call region_call(const char *name, OTF2_RegionRole role, OTF2_Paradigm paradigm);
