#include "exchange/otf2_thread.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    EVENTS_A_STEP = 1 << 16,
    USUAL_EVENT_SIZE = 12, /* bytes, for the progress bar */
    MOST_WORDS = 1024,     /* of a command */
    DEEPEST_SEARCH = 64,   /* for the region that a Leave record names */
};

/* Over a century, and so what damage gives. */
static const nanoseconds LATEST = UINT64_C(1) << 62;

/* Corrections of a clock may turn it back a little, which a recording's never does. */
static void reach(struct otf2_thread *thread, OTF2_TimeStamp tick)
{
    struct otf2_process *process = thread->process;
    uint64_t first = process->definitions->first_tick, rate = process->definitions->ticks_a_second;
    unsigned __int128 distance = tick < first ? first - tick : tick - first;
    if (rate != SECOND)
        distance = distance * SECOND / rate;
    if (distance >= (tick < first ? FIRST_TICK_NS : LATEST))
        thread->failure = "an event lies far outside the trace's time";
    else
        thread->now = greater(thread->now, tick < first ? FIRST_TICK_NS - (uint64_t)distance
                                                        : FIRST_TICK_NS + (uint64_t)distance);
    if (thread->has_begun)
        return;
    thread->has_begun = true;
    transcript_begin_lane(process->transcript, thread->now);
    if (!process->lanes++)
        process->start = thread->now;
}

static OTF2_CallbackCode outcome(const struct otf2_thread *thread)
{
    return thread->failure ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

/* Texts are those of the definitions, so their addresses tell them apart. */
static uint32_t find_site(struct otf2_process *process, struct region_call call, struct place place)
{
    uint64_t key = hash_bytes(&place, sizeof place, (uintptr_t)call.name);
    size_t number = index_add(&process->site_keys, key);
    if (number == process->sites.count)
        *ARRAY_ADD(&process->sites) = transcript_site(
            process->transcript, (struct site_row){0, call.name, call.kind, place.function,
                                                   place.file, place.line, call.may_send});
    return process->sites.items[number];
}

/* Nearly every call is at a recent site, which saves hashing. */
static uint32_t site_for(struct otf2_process *process, struct region_call call, struct place place)
{
    size_t slot = (uintptr_t)call.name / 4 + (uintptr_t)place.function / 16 + place.line;
    struct recent_site *recent = &process->recent_sites[slot % COUNT_OF(process->recent_sites)];
    if (recent->call != call.name || recent->place.function != place.function ||
        recent->place.file != place.file || recent->place.line != place.line)
        *recent = (struct recent_site){call.name, place, find_site(process, call, place)};
    return recent->site;
}

static void begin_call(struct otf2_thread *thread, struct region_call call, struct place place)
{
    thread->call = (struct transcribed_call){site_for(thread->process, call, place), thread->now};
    thread->call_kind = call.kind;
    thread->transfers.count = 0;
}

static void end_call(struct otf2_thread *thread)
{
    struct otf2_process *process = thread->process;
    thread->call.end = thread->now;
    thread->call.transfers = thread->transfers.items;
    thread->call.transfer_count = thread->transfers.count;
    if (!transcript_call(process->transcript, &thread->call))
        thread->failure = "the recording cannot be written";
    if (thread->call_kind == CALL_INIT && !process->ready)
        process->ready = thread->now;
    thread->call_depth = 0;
}

static void end_idling(struct otf2_thread *thread)
{
    if (!thread->idle_since)
        return;
    begin_call(thread, IDLING, (struct place){0});
    thread->call.start = thread->idle_since;
    thread->idle_since = 0;
    end_call(thread);
}

static struct place present_place(const struct otf2_thread *thread)
{
    return thread->stack.count ? thread->stack.items[thread->stack.count - 1].inside
                               : (struct place){0};
}

void otf2_thread_begin_record(struct otf2_thread *thread, OTF2_TimeStamp time, const char *name)
{
    reach(thread, time);
    if (thread->call_depth)
        return;
    end_idling(thread);
    begin_call(thread, region_call(name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI),
               present_place(thread));
}

OTF2_CallbackCode otf2_thread_end_record(struct otf2_thread *thread)
{
    if (!thread->call_depth)
        end_call(thread);
    return outcome(thread);
}

static struct place at_line(const struct otf2_definitions *definitions, struct place place,
                            OTF2_SourceCodeLocationRef reference)
{
    const struct otf2_line *line = DEFINITION(&definitions->lines, reference);
    return line ? (struct place){place.function, otf2_string(definitions, line->file), line->line}
                : place;
}

static void begin_described_call(struct otf2_thread *thread, const struct otf2_region *region,
                                 struct place place, const OTF2_AttributeList *attributes)
{
    const struct otf2_definitions *definitions = thread->process->definitions;
    if (region->paradigm == OTF2_PARADIGM_OPENMP && region->line)
        place =
            (struct place){place.function, otf2_string(definitions, region->file), region->line};
    uint64_t bytes = 0;
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i--;) {
        OTF2_AttributeRef name;
        OTF2_Type type;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &name, &type, &value);
        if (name == thread->attributes[ENTER_LINE] && type == OTF2_TYPE_SOURCE_CODE_LOCATION)
            place = at_line(definitions, place, value.sourceCodeLocationRef);
        else if (name == thread->attributes[ENTER_CALLER] && type == OTF2_TYPE_STRING)
            place.function = otf2_string(definitions, value.stringRef);
        else if (name == thread->attributes[ENTER_BYTES] && type == OTF2_TYPE_UINT64)
            bytes = value.uint64;
    }
    begin_call(thread, region->call, place);
    thread->call.bytes = bytes;
    thread->call.is_sized = thread->attributes[ENTER_BYTES] != OTF2_UNDEFINED_ATTRIBUTE;
}

/* A region says where its function starts, which is not the line of any call in it. */
static struct place place_inside(const struct otf2_definitions *definitions,
                                 const struct otf2_region *region, struct place around)
{
    if (!region || !region->function ||
        (around.function && region->paradigm == OTF2_PARADIGM_OPENMP))
        return around;
    return (struct place){region->function,
                          region->line ? otf2_string(definitions, region->file) : NULL};
}

static bool is_timed(const struct otf2_region *region)
{
    return region->function && region->paradigm != OTF2_PARADIGM_OPENMP;
}

static void unwind(struct otf2_thread *thread, size_t depth)
{
    while (thread->stack.count > depth)
        if (is_timed(thread->stack.items[--thread->stack.count].region))
            function_times_leave(&thread->process->functions, thread->now);
    if (thread->call_depth > depth)
        end_call(thread);
}

/* A call within a call is part of the outer one, as in the recorder. */
static OTF2_CallbackCode enter(struct otf2_thread *thread, OTF2_RegionRef reference,
                               struct place place, const OTF2_AttributeList *attributes)
{
    const struct otf2_definitions *definitions = thread->process->definitions;
    const struct otf2_region *region = DEFINITION(&definitions->regions, reference);
    if (!region)
        return outcome(thread);
    end_idling(thread);
    *ARRAY_ADD(&thread->stack) =
        (struct open_region){region, place_inside(definitions, region, place)};
    if (is_timed(region))
        function_times_enter(&thread->process->functions, thread->process->lanes - 1,
                             region->function, thread->now);
    if (region->call.name && !thread->call_depth) {
        thread->call_depth = thread->stack.count;
        begin_described_call(thread, region, place, attributes);
    }
    return outcome(thread);
}

/* EZTrace leaves some regions out of order, which also ends those within them. */
static OTF2_CallbackCode leave(struct otf2_thread *thread, OTF2_RegionRef reference)
{
    const struct otf2_region *region =
        DEFINITION(&thread->process->definitions->regions, reference);
    size_t depth = thread->stack.count, lowest = advance(DEEPEST_SEARCH, depth);
    while (depth > lowest && thread->stack.items[depth - 1].region != region)
        depth--;
    if (!region || depth == lowest)
        return outcome(thread);
    unwind(thread, depth - 1);
    bool is_parallel = region->role == OTF2_REGION_ROLE_PARALLEL ||
                       (region->function && !strcasecmp(region->function, "OpenMP parallel"));
    if (is_parallel && thread->process->lanes > 1 && !thread->call_depth &&
        !present_place(thread).function)
        thread->idle_since = thread->now;
    return outcome(thread);
}

static OTF2_CallbackCode take_enter(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    reach(context, time);
    return enter(context, region, present_place(context), attributes);
}

static OTF2_CallbackCode take_leave(EVENT_PARAMETERS, OTF2_RegionRef region)
{
    reach(context, time);
    return leave(context, region);
}

static OTF2_CallbackCode take_unwound_enter(EVENT_PARAMETERS, OTF2_CallingContextRef reference,
                                            __attribute__((unused)) uint32_t distance)
{
    struct otf2_thread *thread = context;
    const struct otf2_definitions *definitions = thread->process->definitions;
    const struct otf2_frame *frame = DEFINITION(&definitions->frames, reference);
    const struct otf2_frame *caller =
        frame ? DEFINITION(&definitions->frames, frame->parent) : NULL;
    struct place place = present_place(thread);
    if (caller)
        place = at_line(
            definitions,
            place_inside(definitions, DEFINITION(&definitions->regions, caller->region), place),
            caller->line);
    reach(thread, time);
    return enter(thread, frame ? frame->region : OTF2_UNDEFINED_REGION, place, attributes);
}

static OTF2_CallbackCode take_unwound_leave(EVENT_PARAMETERS, OTF2_CallingContextRef reference)
{
    struct otf2_thread *thread = context;
    const struct otf2_frame *frame = DEFINITION(&thread->process->definitions->frames, reference);
    reach(thread, time);
    return leave(thread, frame ? frame->region : OTF2_UNDEFINED_REGION);
}

static OTF2_CallbackCode take_program_begin(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                            const OTF2_StringRef *words)
{
    struct otf2_thread *thread = context;
    struct otf2_process *process = thread->process;
    reach(thread, time);
    process->is_cut_short = true;
    process->command.count = 0;
    for (size_t i = 0; i <= lesser(count, MOST_WORDS); i++)
        ARRAY_ADD(&process->command)->text =
            otf2_string(process->definitions, i ? words[i - 1] : name);
    OTF2_AttributeRef pid = otf2_attribute(process->definitions, "ProcessId");
    if (OTF2_AttributeList_TestAttributeByID(attributes, pid))
        OTF2_AttributeList_GetUint64(attributes, pid, &process->pid);
    return outcome(thread);
}

static OTF2_CallbackCode take_program_end(EVENT_PARAMETERS, __attribute__((unused)) int64_t status)
{
    struct otf2_thread *thread = context;
    reach(thread, time);
    thread->process->is_cut_short = false;
    return outcome(thread);
}

static OTF2_CallbackCode take_thread_edge(EVENT_PARAMETERS,
                                          __attribute__((unused)) OTF2_CommRef contingent,
                                          __attribute__((unused)) uint64_t sequence)
{
    reach(context, time);
    return outcome(context);
}

static OTF2_EvtReaderCallbacks *all_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, take_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, take_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, take_unwound_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, take_unwound_leave);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, take_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, take_program_end);
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(callbacks, take_thread_edge);
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(callbacks, take_thread_edge);
    otf2_transfers_register(callbacks);
    return callbacks;
}

static uint64_t file_size(const char *anchor, OTF2_LocationRef location, const char *suffix)
{
    struct stat status;
    char *path = memory_format("%.*s/%" PRIu64 ".%s", (int)(strrchr(anchor, '.') - anchor), anchor,
                               location, suffix);
    bool is_there = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    free(path);
    return is_there ? (uint64_t)status.st_size : 0;
}

uint64_t otf2_thread_size(const struct otf2_definitions *definitions, OTF2_LocationRef location)
{
    return file_size(definitions->anchor, location, "evt");
}

/* A location's own definitions, if it has any, map its references and correct its clock. */
OTF2_EvtReader *otf2_thread_open(struct otf2_thread *thread, OTF2_Reader *archive,
                                 OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_LocationRef location = thread->location->self;
    uint64_t size = file_size(thread->process->definitions->anchor, location, "def"), count;
    OTF2_Reader_SelectLocation(archive, location);
    OTF2_Reader_OpenDefFiles(archive);
    OTF2_Reader_OpenEvtFiles(archive);
    OTF2_DefReader *definitions = size ? OTF2_Reader_GetDefReader(archive, location) : NULL;
    if (definitions) {
        OTF2_Reader_ReadLocalDefinitions(archive, definitions, size, &count);
        OTF2_Reader_CloseDefReader(archive, definitions);
    }
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(archive, location);
    OTF2_Reader_RegisterEvtCallbacks(archive, events, callbacks, thread);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return (thread->failure = otf2_failure_take()) ? NULL : events;
}

/* Past the end of a file that was cut short, the library may read the same events for ever. */
static void read_events(struct otf2_thread *thread, OTF2_EvtReader *events, uint64_t size)
{
    uint64_t total = 0, shown = 0;
    for (uint64_t count = EVENTS_A_STEP; count == EVENTS_A_STEP && !thread->failure;) {
        count = 0;
        OTF2_EvtReader_ReadEvents(events, EVENTS_A_STEP, &count);
        const char *failure = otf2_failure_take();
        total += count;
        if (!thread->failure)
            thread->failure = total > size ? "its file was cut short" : failure;
        uint64_t done = count == EVENTS_A_STEP ? lesser(total * USUAL_EVENT_SIZE, size) : size;
        progress_advance(done - shown);
        shown = done;
    }
    if (!thread->failure && total < thread->location->events)
        thread->failure = "some are missing";
}

const char *otf2_thread_import(struct otf2_process *process, const struct otf2_location *location)
{
    uint64_t size = otf2_thread_size(process->definitions, location->self);
    if (!size)
        return location->events ? "its .evt file is missing or empty" : NULL;
    struct otf2_thread thread = {process, location, .requests = {process->last_request},
                                 .scout_allowance = size};
    for (size_t i = 0; i < ENTER_ATTRIBUTES; i++)
        thread.attributes[i] = otf2_attribute(process->definitions, ENTER_ATTRIBUTE_NAMES[i]);
    OTF2_Reader *archive = otf2_open(process->definitions->anchor);
    OTF2_EvtReader *events = otf2_thread_open(&thread, archive, all_callbacks());
    if (events)
        read_events(&thread, events, size);
    if (thread.has_begun) {
        process->is_cut_short |= thread.call_depth && process->lanes == 1;
        unwind(&thread, 0);
        end_idling(&thread);
        transcript_end_lane(process->transcript, thread.now);
    }
    otf2_transfers_end(&thread);
    OTF2_Reader_Close(archive);
    free(thread.stack.items);
    return thread.failure;
}
