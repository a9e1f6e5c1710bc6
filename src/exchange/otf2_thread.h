/*
 * One location of an OTF2 archive while it is imported. otf2_thread.c follows its regions and makes
 * calls of them, and otf2_transfers.c adds what they did towards messages and collectives.
 */
#pragma once

#include "exchange/function_times.h"
#include "exchange/otf2_definitions.h"
#include "exchange/requests.h"
#include "exchange/transcript.h"

/* A recording's clock at the archive's first tick, which leaves room for events before that. */
#define FIRST_TICK_NS (3600 * SECOND)

/* Where a call was made from. Each part may be missing. */
struct place {
    const char *function, *file;
    uint64_t line;
};

struct recent_site {
    const char *call;
    struct place place;
    uint32_t site;
};

/* What the threads of a process add up to. */
struct otf2_process {
    const struct otf2_definitions *definitions;
    uint64_t rank;
    struct transcript *transcript;
    struct index site_keys;
    ARRAY(uint32_t) sites;
    struct recent_site recent_sites[251];
    uint32_t last_request;
    struct function_times functions;

    size_t lanes;
    nanoseconds start, ready; /* 0 if unknown */
    uint64_t pid;
    ARRAY(struct argument_row) command;
    bool is_cut_short;
    uint64_t unended_receives;
};

struct open_region {
    const struct otf2_region *region;
    struct place inside;
};

/* A communicator as one of its members sees it. */
struct membership {
    uint32_t id, size;
    const struct otf2_group *peers; /* null if it is not defined */
};

/* The end of a nonblocking collective, which alone says what that was. */
struct collective_end {
    uint64_t request, sent;
    OTF2_CommRef communicator;
    uint32_t root;
    OTF2_CollectiveOp operation;
};

struct otf2_thread {
    struct otf2_process *process;
    const struct otf2_location *location;
    OTF2_AttributeRef attributes[ENTER_ATTRIBUTES];
    const char *failure;
    bool has_begun;
    nanoseconds now, idle_since; /* the second is 0 unless it is between parallel regions */
    ARRAY(struct open_region) stack;

    size_t call_depth; /* of the stack with the open call on top, or 0 */
    struct transcribed_call call;
    enum call_kind call_kind;
    ARRAY(struct transfer_row) transfers;

    struct requests requests;
    struct index membership_keys;
    ARRAY(struct membership) memberships;

    /* A second reader, which goes ahead to find the ends of nonblocking collectives. */
    OTF2_Reader *scout_archive;
    OTF2_EvtReader *scout;
    uint64_t scout_allowance; /* events */
    ARRAY(struct collective_end) ends;
    size_t first_end; /* those before it are used up */
};

/* Adds a location to the process as its next lane. Returns null, or why it could not. */
const char *otf2_thread_import(struct otf2_process *process, const struct otf2_location *location);

/* Bytes of its events, or 0 if they are not in a file of their own. */
uint64_t otf2_thread_size(const struct otf2_definitions *definitions, OTF2_LocationRef location);

/* For otf2_transfers.c. */

/* A record that lies in no call makes one named `name`. */
void otf2_thread_begin_record(struct otf2_thread *thread, OTF2_TimeStamp time, const char *name);
OTF2_CallbackCode otf2_thread_end_record(struct otf2_thread *thread);

/* Takes over `callbacks`. Null on failure; closing the archive closes it. */
OTF2_EvtReader *otf2_thread_open(struct otf2_thread *thread, OTF2_Reader *archive,
                                 OTF2_EvtReaderCallbacks *callbacks);

void otf2_transfers_register(OTF2_EvtReaderCallbacks *callbacks);
void otf2_transfers_end(struct otf2_thread *thread);

/* The parameters that all the library's callbacks for events begin with. */
#define EVENT_PARAMETERS                                                                        \
    __attribute__((unused)) OTF2_LocationRef location,                                          \
        __attribute__((unused)) OTF2_TimeStamp time, __attribute__((unused)) uint64_t position, \
        void *context, __attribute__((unused)) OTF2_AttributeList *attributes
