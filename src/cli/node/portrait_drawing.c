#include "cli/node/portrait.h"

#include "base/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 7, /* memory, five levels of cache, and CPUs */
    LABEL_WIDTH = 7,
    NARROWEST_CELL = 8,
};

/* One core. Neighbours with the same owner in a row share a box there. */
struct column {
    const void *owners[MOST_ROWS];
    const char *texts[MOST_ROWS];
};

struct drawing {
    struct words words;
    const char *labels[MOST_ROWS];
    size_t rows, cell_width;
    ARRAY(struct column) columns;
    FILE *out;
};

static void add_column(struct drawing *drawing, const struct topology *topology,
                       const struct cpu *cpu)
{
    struct words *words = &drawing->words;
    struct column *column = ARRAY_ADD(&drawing->columns);
    const struct domain *memory = topology_domain_of(topology, DOMAIN_MEMORY, cpu->number);
    column->owners[0] = memory;
    column->texts[0] =
        memory ? words_format(words, "%s %s", memory->name,
                              portrait_size(words, topology->memories.items[memory->index].bytes))
               : "";
    for (size_t row = 1; row < drawing->rows - 1; row++) {
        unsigned level = (unsigned)(drawing->labels[row][1] - '0');
        const struct cache *cache = topology_cache_of(topology, level, cpu->number);
        column->owners[row] = cache;
        column->texts[row] = cache ? portrait_size(words, cache->bytes) : "";
    }
    column->owners[drawing->rows - 1] = cpu;
    column->texts[drawing->rows - 1] = "";
}

static void add_cpu(struct drawing *drawing, const struct cpu *cpu)
{
    const char **text =
        &drawing->columns.items[drawing->columns.count - 1].texts[drawing->rows - 1];
    *text = words_format(&drawing->words, cpu->allowed ? "%s%s%u" : "%s%s(%u)", *text,
                         **text ? " " : "", cpu->number);
    drawing->cell_width = greater(drawing->cell_width, strlen(*text));
}

static bool ends_box(const struct column *column, const struct column *end, size_t row)
{
    return column + 1 == end || column[0].owners[row] != column[1].owners[row];
}

/* The line between two rows. */
static void draw_rule(const struct drawing *drawing, const struct column *first,
                      const struct column *end, size_t above, size_t below)
{
    fprintf(drawing->out, "%*s+", LABEL_WIDTH, "");
    for (const struct column *column = first; column < end; column++) {
        for (size_t i = 0; i < drawing->cell_width + 2; i++)
            fputc('-', drawing->out);
        fputc(ends_box(column, end, above) || ends_box(column, end, below) ? '+' : '-',
              drawing->out);
    }
    fputc('\n', drawing->out);
}

static void draw_row(const struct drawing *drawing, const struct column *first,
                     const struct column *end, size_t row)
{
    fprintf(drawing->out, "%-*s|", LABEL_WIDTH, drawing->labels[row]);
    size_t room = 0;
    for (const struct column *column = first; column < end; column++) {
        room += drawing->cell_width + 3;
        if (!ends_box(column, end, row))
            continue;
        const char *text = column->texts[row];
        size_t length = strlen(text) < room ? strlen(text) : strcspn(text, " ");
        size_t before = (room - 1 - length) / 2;
        fprintf(drawing->out, "%*s%-*.*s|", (int)before, "", (int)(room - 1 - before), (int)length,
                text);
        room = 0;
    }
    fputc('\n', drawing->out);
}

/* The last column that fits, or an earlier one where the highest box possible ends. */
static const struct column *line_end(const struct drawing *drawing, const struct column *first,
                                     size_t fitting)
{
    const struct column *end = drawing->columns.items + drawing->columns.count;
    if ((size_t)(end - first) <= fitting)
        return end;
    for (size_t row = 0; row < drawing->rows; row++)
        for (const struct column *last = first + fitting; last-- > first;)
            if (ends_box(last, end, row))
                return last + 1;
    return end;
}

static void draw_socket(struct drawing *drawing, size_t width)
{
    size_t fitting = greater(1, advance(LABEL_WIDTH + 1, width) / (drawing->cell_width + 3));
    const struct column *first = drawing->columns.items;
    for (const struct column *end; first < drawing->columns.items + drawing->columns.count;
         first = end) {
        end = line_end(drawing, first, fitting);
        for (size_t row = 0; row < drawing->rows; row++) {
            draw_rule(drawing, first, end, row ? row - 1 : 0, row);
            draw_row(drawing, first, end, row);
        }
        draw_rule(drawing, first, end, drawing->rows - 1, drawing->rows - 1);
    }
}

void portrait_drawing(const struct topology *topology, size_t width, FILE *out)
{
    struct drawing drawing = {.labels = {"memory"}, .rows = 1, .out = out};
    const struct cache *caches = topology->caches.items;
    for (size_t i = topology->caches.count; i--;)
        if ((i == 0 || caches[i - 1].level != caches[i].level) && drawing.rows < MOST_ROWS - 1)
            drawing.labels[drawing.rows++] = words_format(&drawing.words, "L%u", caches[i].level);
    drawing.labels[drawing.rows++] = "CPUs";

    FOR_EACH (socket, &topology->domains) {
        if (socket->kind != DOMAIN_SOCKET)
            continue;
        drawing.columns.count = 0;
        drawing.cell_width = NARROWEST_CELL;
        FOR_EACH (number, &socket->all) {
            const struct cpu *cpu = topology_cpu(topology, *number);
            if (cpu->thread == 0 || !drawing.columns.count)
                add_column(&drawing, topology, cpu);
            add_cpu(&drawing, cpu);
        }
        fprintf(out, "%sSocket %s\n", socket->index ? "\n" : "", socket->name);
        draw_socket(&drawing, width);
    }
    if (topology->domains.items->cpus.count < topology->cpus.count)
        fputs("\nCPUs in parentheses are not allowed to this job.\n", out);
    free(drawing.columns.items);
    words_free(&drawing.words);
}
