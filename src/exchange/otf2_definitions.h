/*
 * The global definitions of an OTF2 archive that is being imported. Tools number them as they like,
 * use them before defining them, and even use a number twice, so none of that is an error.
 */
#pragma once

#include "base/error.h"
#include "base/index.h"
#include "exchange/otf2_attributes.h"
#include "exchange/otf2_failure.h"
#include "exchange/region_call.h"

/* Definitions of one kind, by their reference. The last with a reference counts. */
#define DEFINED(type)                                                                   \
    struct {                                                                            \
        struct index keys;                                                              \
        ARRAY(type) all;                                                                \
        size_t in_place; /* so many came first and were numbered from 0, as is usual */ \
    }

/* Null if there is none. */
#define DEFINITION(defined, reference)                                                \
    ({                                                                                \
        size_t place_ = (reference);                                                  \
        place_ < (defined)->in_place || index_find(&(defined)->keys, place_, &place_) \
            ? &(defined)->all.items[place_]                                           \
            : NULL;                                                                   \
    })

struct otf2_region {
    OTF2_StringRef name, canonical_name, file;
    uint32_t line;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    struct region_call call;
    char *function; /* if it is a part of the program that can make calls */
};

struct otf2_line {
    OTF2_StringRef file;
    uint32_t line;
};

/* A frame that a tracer found by unwinding. */
struct otf2_frame {
    OTF2_RegionRef region;
    OTF2_SourceCodeLocationRef line;
    OTF2_CallingContextRef parent;
};

struct otf2_group {
    bool is_self, has_world_ranks; /* the second in events; the members always are */
    ARRAY(uint64_t) members;
};

struct otf2_communicator {
    OTF2_StringRef name;
    OTF2_GroupRef groups[2]; /* the second for an intercommunicator */
};

struct otf2_location {
    OTF2_LocationRef self;
    OTF2_StringRef name;
    OTF2_LocationGroupRef group;
    bool is_thread;
    uint64_t events; /* at least; EZTrace always says 2 */
};

struct otf2_node {
    OTF2_StringRef name, class_name;
};

struct otf2_attribute {
    OTF2_AttributeRef self;
    OTF2_StringRef name;
};

struct otf2_definitions {
    const char *anchor;
    char *tool;
    uint64_t ticks_a_second, first_tick;
    uint64_t unix_ns; /* at that tick, or 0 */
    DEFINED(char *) strings;
    DEFINED(struct otf2_region) regions;
    DEFINED(struct otf2_line) lines;
    DEFINED(struct otf2_frame) frames;
    DEFINED(struct otf2_group) groups;
    DEFINED(struct otf2_communicator) communicators;
    DEFINED(struct otf2_location) locations;
    DEFINED(OTF2_SystemTreeNodeRef) parents; /* of location groups */
    DEFINED(struct otf2_node) nodes;
    ARRAY(struct otf2_attribute) attributes;
    ARRAY(uint64_t) ranks; /* the location of each */
};

/* The definitions need freeing even if this fails. */
bool otf2_definitions_read(const char *anchor, struct otf2_definitions *definitions,
                           struct error *error);
void otf2_definitions_free(struct otf2_definitions *definitions);

/* "" if it is not defined. */
const char *otf2_string(const struct otf2_definitions *definitions, OTF2_StringRef reference);

/* OTF2_UNDEFINED_ATTRIBUTE if there is none of that name. */
OTF2_AttributeRef otf2_attribute(const struct otf2_definitions *definitions, const char *name);

/* A reader of the archive for one thread, or null. */
OTF2_Reader *otf2_open(const char *anchor);
