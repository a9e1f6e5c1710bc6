#include "views/blocked.h"

#include "base/hash.h"
#include "base/memory.h"

#include <string.h>

enum {
    MOST_LINES = 10,
    PAGE_FLAMES = 1500,
    PAGE_ROWS = 200,
};

static json_t *frame_of(const struct stack_frame *frame, bool full)
{
    if (!frame)
        return json_null();
    const struct location *at = &frame->location;
    return OBJECT({"function", text(full || !at->function ? at->function : frame->brief)},
                  {"file", text(at->file)}, {"line", whole_if(at->line, at->line)},
                  {"module", text(at->module)}, {"offset", whole_if(at->module, at->address)});
}

static json_t *stack_of(const struct call_stack *stack, bool full)
{
    json_t *frames = json_array();
    for (size_t i = 0; stack && i < stack->frames.count; i++)
        if (full || stack->frames.items[i].is_shown)
            json_array_append_new(frames, frame_of(&stack->frames.items[i], full));
    return frames;
}

static json_t *rank_of(const struct critical_thread *thread)
{
    return thread->rank ? whole(thread->rank->number) : json_null();
}

static json_t *name_if(const struct waiting *wait, enum block_reason kind)
{
    return text(wait && wait->kind == kind && wait->resource ? wait->resource->name : NULL);
}

static json_t *lines_of(const struct bottleneck *bottleneck)
{
    json_t *lines = json_array();
    FOR_EACH (line, &bottleneck->lines.votes) {
        const struct call_stack *stack = line->choice;
        if (call_stack_site(stack) && json_array_size(lines) < MOST_LINES)
            json_array_append_new(
                lines, EXTEND(frame_of(call_stack_site(stack), false), {"call", text(stack->call)},
                              {"share", real(line->weight / bottleneck->time_s)}));
    }
    return lines;
}

static json_t *sharer_of(const struct vote *vote)
{
    const struct critical_thread *thread = vote->choice;
    return OBJECT({"tid", whole(thread->tid)}, {"rank", rank_of(thread)},
                  {"time_s", real(vote->weight)});
}

static json_t *bottleneck_of(struct words *words, const struct bottleneck *bottleneck)
{
    const struct waiting *wait = bottleneck->wait, *woken = bottleneck->woken;
    const struct waker *waker = bottleneck->waker;
    const struct contended *lock = bottleneck_lock(bottleneck);
    return OBJECT({"share", real(bottleneck->share)}, {"time_s", real(bottleneck->time_s)},
                  {"kind", text(BOTTLENECK_KINDS[bottleneck->kind])},
                  {"summary", text(blocked_headline(words, bottleneck))},
                  {"call", text(bottleneck->stack ? bottleneck->stack->call : NULL)},
                  {"stack", stack_of(bottleneck->stack, false)}, {"lines", lines_of(bottleneck)},
                  {"file", name_if(wait, BLOCKED_FILE)}, {"socket", name_if(wait, BLOCKED_SOCKET)},
                  {"lock", text(lock ? blocked_name(words, lock) : NULL)},
                  {"holds_lock", json_boolean(bottleneck->held)},
                  {"waits_for", text(wait ? BLOCK_REASON_NAMES[wait->kind] : NULL)},
                  {"others_wait_for", text(woken ? BLOCK_REASON_NAMES[woken->kind] : NULL)},
                  {"woken", stack_of(woken ? woken->stack : NULL, false)},
                  {"waker", stack_of(waker ? waker->stack : NULL, false)},
                  {"waker_name", text(waker ? blocked_waker(words, waker) : NULL)},
                  {"mean_active", real(bottleneck->mean_active)},
                  {"threads", MAP(vote, &bottleneck->threads.votes, sharer_of(vote))},
                  {"full_stack", stack_of(bottleneck->stack, true)});
}

static json_t *resource_of(struct words *words, const struct contended *resource)
{
    return OBJECT(
        {"kind", text(BLOCK_REASON_NAMES[resource->kind])},
        {"name", text(blocked_name(words, resource))},
        {"made", frame_of(call_stack_site(resource->made), false)},
        {"instances", whole(resource->instances)}, {"sampled", json_boolean(resource->is_sampled)},
        {"waits", whole(resource->waits)}, {"wait_s", real(resource->wait_s)},
        {"longest_wait_s", real(resource->longest_wait_s)},
        {"holds", whole_if(resource->holds, resource->holds)}, {"hold_s", real(resource->hold_s)},
        {"longest_hold_s", real(resource->longest_hold_s)},
        {"blamed_s", real(resource->kind <= BLOCKED_RWLOCK ? resource->blamed_s : NAN)},
        {"holders",
         MAP(vote, &resource->holders.votes,
             OBJECT({"time_s", real(vote->weight)}, {"stack", stack_of(vote->choice, false)}))});
}

static json_t *thread_of(const struct critical_thread *thread)
{
    return OBJECT({"name", text(thread->name)}, {"host", text(thread->host)},
                  {"pid", whole(thread->pid)}, {"tid", whole(thread->tid)},
                  {"rank", rank_of(thread)}, {"criticality_s", real(thread->criticality_s)},
                  {"active_s", real(thread->active_s)}, {"cpu_s", real(thread->cpu_s)});
}

static json_t *notes_of(struct words *words, const struct blocked *blocked)
{
    text_list notes = blocked_notes(words, blocked);
    json_t *list = MAP(note, &notes, text(*note));
    free(notes.items);
    return list;
}

static json_t *parallelism_of(const struct blocked *blocked)
{
    return OBJECT({"team", whole(blocked->team)}, {"cpus", whole(blocked->cpus)},
                  {"critical_at", whole(blocked->few)}, {"mean", real(blocked->mean_active)},
                  {"step_s", real(blocked->step_s)},
                  {"active", MAP(active, &blocked->active, real(round(*active * 100) / 100))});
}

json_t *blocked_json(struct words *words, const struct blocked *blocked, bool everything)
{
    json_t *bottlenecks = json_array(), *locks = json_array(), *files = json_array();
    for (size_t i = 0; i < blocked_listed(blocked, everything); i++)
        json_array_append_new(bottlenecks, bottleneck_of(words, &blocked->bottlenecks.items[i]));
    FOR_EACH (resource, &blocked->resources)
        json_array_append_new(reason_is_lock((*resource)->kind) ? locks : files,
                              resource_of(words, *resource));
    return OBJECT(
        {"bottlenecks", bottlenecks}, {"wall_s", real(blocked->span_s)},
        {"basis_s", real(blocked->basis_s)}, {"critical_s", real(blocked->critical_s)},
        {"locks", locks}, {"io", files},
        {"threads", MAP(thread, &blocked->threads, thread_of(*thread))},
        {"parallelism", parallelism_of(blocked)},
        {"observer",
         OBJECT({"bpf", json_boolean(!blocked->no_wakers)}, {"switches", whole(blocked->switches)},
                {"samples", whole(blocked->samples)}, {"dropped", whole(blocked->lost)},
                {"cpu_s", real(blocked->own_cpu_s)}, {"bytes", whole(blocked->own_bytes)})},
        {"notes", notes_of(words, blocked)});
}

/* A semicolon parts the frames, so none may be in a name. */
static const char *fold(struct words *words, const struct call_stack *stack, bool full)
{
    char *line = NULL;
    size_t size = 0;
    FILE *out = memory_stream(&line, &size);
    for (size_t i = stack ? stack->frames.count + !full : 0; i--;) {
        const struct stack_frame *frame = full || i ? &stack->frames.items[i - !full] : NULL;
        const char *name = !frame            ? stack->call
                           : full            ? frame->label
                           : frame->is_shown ? frame->brief
                                             : NULL;
        if (name && ftell(out))
            fputc(';', out);
        for (; name && *name; name++)
            fputc(*name == ';' ? ':' : *name, out);
    }
    fclose(out);
    const char *printable = *ARRAY_ADD(&words->texts) =
        text_printable(size ? line : "unknown code");
    free(line);
    return printable;
}

static struct ballot fold_all(struct words *words, const struct blocked *blocked, bool full)
{
    struct ballot lines = {0};
    FOR_EACH (vote, &blocked->stacks.votes) {
        const char *line = fold(words, vote->choice, full);
        ballot_cast(&lines, hash_text(line, 0), line, vote->weight);
    }
    ballot_close(&lines);
    return lines;
}

void blocked_folded(struct words *words, const struct blocked *blocked, bool full, FILE *out)
{
    struct ballot lines = fold_all(words, blocked, full);
    FOR_EACH (line, &lines.votes)
        fprintf(out, "%s %.0f\n", (const char *)line->choice, line->weight * 1e6);
    ballot_free(&lines);
}

static json_t *flames_of(struct words *words, const struct blocked *blocked, bool full)
{
    struct ballot lines = fold_all(words, blocked, full);
    lines.votes.count = lesser(lines.votes.count, PAGE_FLAMES);
    json_t *flames = MAP(line, &lines.votes,
                         OBJECT({"stack", text(line->choice)}, {"time_s", real(line->weight)}));
    ballot_free(&lines);
    return flames;
}

static json_t *page_of(struct words *words, const struct blocked *blocked)
{
    json_t *bottlenecks = json_array(), *resources = json_array();
    for (size_t i = 0; i < blocked->notable; i++) {
        const struct bottleneck *it = &blocked->bottlenecks.items[i];
        json_array_append_new(
            bottlenecks,
            OBJECT({"share", real(it->share)}, {"time_s", real(it->time_s)},
                   {"kind", text(BOTTLENECK_KINDS[it->kind])},
                   {"summary", text(blocked_headline(words, it))},
                   {"woken", text(it->woken ? blocked_place(words, it->woken->stack) : NULL)},
                   {"waker", text(it->waker ? blocked_waker(words, it->waker) : NULL)},
                   {"advice", text(blocked_advice(it))}));
    }
    for (size_t i = 0; i < lesser(blocked->resources.count, PAGE_ROWS); i++) {
        const struct contended *it = blocked->resources.items[i];
        const struct vote *holder = it->holders.votes.items;
        json_array_append_new(
            resources,
            OBJECT({"name", text(blocked_resource(words, it))},
                   {"sampled", json_boolean(it->is_sampled)}, {"waits", whole(it->waits)},
                   {"wait_s", real(it->wait_s)}, {"hold_s", real(it->hold_s)},
                   {"holder", text(holder ? blocked_place(words, holder->choice) : NULL)}));
    }
    return OBJECT({"verdict", text(blocked_verdict(words, blocked))}, {"bottlenecks", bottlenecks},
                  {"resources", resources}, {"parallelism", parallelism_of(blocked)},
                  {"basis_s", real(blocked->basis_s)}, {"flames", flames_of(words, blocked, false)},
                  {"full_flames", flames_of(words, blocked, true)},
                  {"notes", notes_of(words, blocked)});
}

json_t *blocked_page(struct words *words)
{
    /* Looking names up adds to the study's texts, and changes none of its facts. */
    struct blocked *blocked = blocked_open((struct study *)words->study, &(struct error){0});
    json_t *page = blocked ? page_of(words, blocked) : json_null();
    blocked_close(blocked);
    return page;
}
