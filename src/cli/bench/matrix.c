/* A kernel from the cores of each NUMA node to the memory of each. */
#include "base/progress.h"
#include "bench/room.h"
#include "cli/bench/session.h"

struct cell {
    const struct domain *from, *to;
    struct work_group group; /* owns its CPUs */
    struct rate rate;
};

typedef ARRAY(struct cell) matrix;

static bool is_usable_memory(const struct topology *topology, const struct domain *domain)
{
    return domain->kind == DOMAIN_MEMORY && topology->memories.items[domain->index].allowed;
}

/* A CPU can be near several memories, as with HBM; it counts for the first. */
static cpu_order cpus_near(const struct session *session, const struct domain *memory)
{
    bool alone =
        !session->request.cpus && session->request.trials.items[0].variant.kernel == KERNEL_LATENCY;
    cpu_order cpus = {0};
    FOR_EACH (cpu, &session->groups.items[0].cpus)
        if (topology_domain_of(session->topology, DOMAIN_MEMORY, *cpu) == memory &&
            !(alone && cpus.count))
            *ARRAY_ADD(&cpus) = *cpu;
    return cpus;
}

static bool plan_cell(struct session *session, struct cell *cell)
{
    struct work_group *group = &cell->group;
    if (!work_group_place(session->topology, cell->to, &group->arrays[0], &session->error))
        return false;
    for (int i = 1; i < MOST_ARRAYS; i++)
        group->arrays[i] = group->arrays[0];
    struct room room = room_in_memory();
    if (CPU_COUNT(&group->arrays[0].nodes))
        room.bytes = lesser(room.bytes, room_on_nodes(&group->arrays[0].nodes).bytes);
    group->bytes = session->request.size_bytes;
    if (!group->bytes)
        group->bytes = room_beyond_caches(session->topology, &group->cpus, room);
    return session_check_sizes(session, &(work_group_list){group, 1});
}

static bool plan(struct session *session, matrix *cells)
{
    const struct topology *topology = session->topology;
    FOR_EACH (from, &topology->domains) {
        FOR_EACH (to, &topology->domains) {
            cpu_order cpus =
                is_usable_memory(topology, to) ? cpus_near(session, from) : (cpu_order){0};
            if (!cpus.count)
                continue;
            struct cell *cell = ARRAY_ADD(cells);
            *cell = (struct cell){from, to, {cpus}};
            if (!plan_cell(session, cell))
                return false;
        }
    }
    return cells->count ||
           error_set(&session->error, "no NUMA node is known to be near these CPUs");
}

static void print_table(struct session *session, const matrix *cells)
{
    struct words *words = &session->words;
    struct variant variant = session->request.trials.items[0].variant;
    printf("%s: %s   %s\n\n%s with the arrays on\n%-6s", KERNELS[variant.kernel].name,
           KERNELS[variant.kernel].formula, say_variant(words, variant),
           headline_unit(variant.kernel), "");
    FOR_EACH (cell, cells)
        if (cell->from == cells->items[0].from)
            printf(" %7s", cell->to->name);
    putchar('\n');
    FOR_EACH (cell, cells) {
        if (cell == cells->items || cell[-1].from != cell->from)
            printf("%-6s", cell->from->name);
        printf(" %7s", say_figure(words, headline_of(&cell->rate)));
        if (cell + 1 == cells->items + cells->count || cell[1].from != cell->from)
            printf("   from %s, %s\n", say_threads(session, &cell->group.cpus),
                   words_bytes(words, cell->rate.size_bytes));
    }
    if (session->topology->memories.count == 1)
        puts("\nThis machine has one NUMA node, so no memory is remote.");
}

static json_t *json_cell(const struct cell *cell)
{
    return json_rate(OBJECT({"from", text(cell->from->name)}, {"to", text(cell->to->name)},
                            {"cpus", json_cpus(&cell->group.cpus)}),
                     &cell->rate);
}

bool matrix_run(struct session *session)
{
    const struct trial *trial = &session->request.trials.items[0];
    matrix cells = {0};
    bool done = plan(session, &cells);
    progress_begin("Measuring", cells.count);
    FOR_EACH (cell, &cells) {
        done = done && measure_group(trial, cell->group, &cell->rate, &session->error);
        progress_advance(1);
    }
    progress_end();
    if (done && session->request.json)
        json_print(
            EXTEND(json_variant(trial->variant), {"cells", MAP(cell, &cells, json_cell(cell))}),
            stdout);
    else if (done)
        print_table(session, &cells);
    FOR_EACH (cell, &cells)
        free(cell->group.cpus.items);
    free(cells.items);
    return done;
}
