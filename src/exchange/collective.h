/* Which of MPI's collective operations a call makes, in OTF2's terms. */
#pragma once

#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

struct collective {
    const char *name;
    OTF2_CollectiveOp operation;
    OTF2_RegionRole role;
};

/* Null if it makes none. Nonblocking, large-count and neighbourhood forms count as the plain one.
 */
const struct collective *collective_of_call(const char *call);

/* Null for the operations that make and free handles. */
const struct collective *collective_of_operation(OTF2_CollectiveOp operation);
