#include "views/vapro.h"

#include "base/memory.h"
#include "views/vapro_events.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LOGS = 4
};

/* What Vapro writes for a second in which nothing could be judged. */
static const double NOT_COVERED = -0.005;

/* A year. Each second is a line in every file. */
static const double LONGEST_RUN_S = 366 * 86400.0;

/* Vapro names a site by its address. Sites that share one, or have none, get a small number. */
static uint64_t *name_sites(const struct study *study)
{
    uint64_t *names = memory_zeroed(study->sites.count, sizeof *names);
    struct index taken = {0};
    uint64_t spare = 0;
    for (size_t site = 0; site < study->sites.count; site++) {
        uint64_t address = study->sites.items[site].location.address;
        names[site] = address ? address : site;
        while (index_add(&taken, names[site]) < site)
            names[site] = spare++;
    }
    index_free(&taken);
    return names;
}

static void print_head(const struct study *study, size_t rank, const uint64_t *names, FILE *out)
{
    uint64_t *counts = memory_zeroed(study->sites.count, sizeof *counts);
    size_t edges = study_rank_graph(study, rank, counts);
    size_t vertices = 0;
    for (size_t site = 0; site < study->sites.count; site++)
        vertices += counts[site] > 0;
    struct performance all = study_performance(study, rank, (struct interval){0, study->wall_s});
    double computation = all.computation_covered_s;
    double communication = all.communication_covered_s;
    double wall_s = fmax(study->wall_s, 1e-9);

    fprintf(out, "0 %d %lf %lf\n", (int)study->wall_s, computation, communication);
    fprintf(out,
            "{\"calc_covered_ratio\":%f,\"comm_covered_ratio\":%f,\"covered_calc_time\":%f,"
            "\"covered_comm_time\":%f,\"edge_cnt\":%zu,\"total_covered_ratio\":%f,"
            "\"total_run_time\":%f,\"vertex_cnt\":%zu}\n{",
            computation / wall_s, communication / wall_s, computation, communication, edges,
            (computation + communication) / wall_s, study->wall_s, vertices);
    for (size_t site = 0; site < study->sites.count; site++)
        if (counts[site])
            fprintf(out, "\"%" PRIu64 "\":%" PRIu64 "%s", names[site], counts[site],
                    --vertices ? "," : "");
    fputs("}\n", out);
    free(counts);
}

static bool write_log(const struct study *study, size_t rank, const uint64_t *names,
                      bool communication, const char *path, struct error *error)
{
    FILE *out = export_create(path, error);
    if (!out)
        return false;
    print_head(study, rank, names, out);
    for (int second = 0; second < (int)study->wall_s; second++) {
        struct performance performance =
            study_performance(study, rank, (struct interval){second, second + 1});
        double speed = communication ? performance.communication : performance.computation;
        fprintf(out, "%lf \n", isnan(speed) ? NOT_COVERED : speed);
    }
    return export_close(out, path, error);
}

bool vapro_export(const struct export_order *order, struct error *error)
{
    const struct study *study = order->study;
    if (study->wall_s > LONGEST_RUN_S)
        return error_set(error, "cannot export %s: it spans over a year", study->directory);
    uint64_t *names = name_sites(study);
    piece_list pieces = order->trace ? export_pieces(order, "Exporting") : (piece_list){0};
    size_t next_piece = 0;
    bool done = true;
    uint64_t first_of_world = 0, number = 0;
    for (size_t rank = 0; done && rank < study->ranks.count; rank++) {
        if (rank && study->ranks.items[rank].world != study->ranks.items[rank - 1].world)
            first_of_world = number + 1;
        number = first_of_world + study->ranks.items[rank].number;
        if (!export_wants_rank(order, rank))
            continue;
        char *paths[LOGS];
        for (int log = 0; log < LOGS; log++)
            paths[log] = memory_format("%s/log%d_%" PRIu64 ".txt", order->path, log, number);
        piece_list own = {pieces.items ? pieces.items + next_piece : NULL};
        for (; next_piece < pieces.count && pieces.items[next_piece].rank == rank; next_piece++)
            own.count++;
        done = (!own.count || vapro_write_events(order, &own, names, paths, error)) &&
               write_log(study, rank, names, false, paths[2], error) &&
               write_log(study, rank, names, true, paths[3], error);
        for (int log = 0; log < LOGS; log++)
            free(paths[log]);
    }
    free(pieces.items);
    free(names);
    return done;
}
