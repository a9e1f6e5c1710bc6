#include "cli/launch/target.h"

#include "base/memory.h"
#include "format/newest.h"
#include "format/recording.h"
#include "machine/clock.h"
#include "machine/file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const nanoseconds POLL = 20 * MILLISECOND;

/* A wrapper script has its rank's number too, so give the real program time to start MPI. */
static const nanoseconds MPI_START = SECOND;

/* The kernel keeps a process's start to 10 ms, and the wall clock may have been adjusted since. */
static const nanoseconds START_SLACK = SECOND;

int target_cpu(const struct ancestor *target)
{
    struct ancestor now;
    bool alive =
        ancestor_read(target->pid, &now) && now.start_ticks == target->start_ticks && !now.ended;
    return alive ? now.cpu : -1;
}

bool target_by_pid(pid_t pid, struct ancestor *target, struct error *error)
{
    char path[32], status[1024];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    file_read(path, status, sizeof status);
    uint64_t owner;
    if (!file_value(status, "Uid:", &owner) || !ancestor_read(pid, target) || target->ended)
        return error_set(error, "there is no process %d on this host", pid);
    if (owner != getuid())
        return error_set(error, "process %d belongs to another user; disturb only your own", pid);
    return pid != getpid() || error_set(error, "process %d is `rubato noise` itself", pid);
}

/* A pid is used again, but only by a process that started after the recorded one did. */
static bool is_alive(const struct tables *tables)
{
    const struct process_row *process = &tables->process.items[0];
    struct ancestor live;
    if (!tables->clock.count || process->pid > INT_MAX ||
        !ancestor_read((pid_t)process->pid, &live) || live.ended)
        return false;
    const struct clock_row *clock = &tables->clock.items[0];
    nanoseconds recorded = clock->unix_ns - clock->monotonic_ns + process->start_ns;
    nanoseconds started = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) +
                          live.start_ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return started <= recorded + START_SLACK;
}

/* What one look at a recording shows of a rank. Later outcomes are the better ones. */
struct sighting {
    enum {
        ABSENT,
        ENDED,
        ELSEWHERE,
        NUMBERED_BY_LAUNCHER,
        NUMBERED_BY_MPI,
    } outcome;
    struct process_row process; /* without its texts */
    char host[HOST_NAME_MAX + 1];
};

static void consider(const struct tables *tables, uint64_t rank, struct sighting *best)
{
    if (!tables->process.count)
        return;
    const struct process_row *process = &tables->process.items[0];
    const struct rank_row *mpi = tables->rank.count ? &tables->rank.items[0] : NULL;
    /* As in the report, a program with neither MPI nor a launcher is rank 0. */
    if (mpi ? mpi->rank != rank || mpi->spawned : greater(process->launcher_rank, 1) != rank + 1)
        return;
    struct sighting seen = {mpi ? NUMBERED_BY_MPI : NUMBERED_BY_LAUNCHER, *process};
    gethostname(seen.host, sizeof seen.host - 1);
    if (!tables->end.count && strcmp(seen.host, process->host) != 0)
        seen.outcome = ELSEWHERE;
    else if (tables->end.count || !is_alive(tables))
        seen.outcome = ENDED;
    snprintf(seen.host, sizeof seen.host, "%s", process->host);
    if (seen.outcome > best->outcome ||
        (seen.outcome == best->outcome && process->start_ns > best->process.start_ns))
        *best = seen;
}

/* Also says in `error` why the rank cannot be aimed at, in case this look is the last. */
static struct sighting look(uint64_t rank, const char *directory, struct error *error)
{
    struct sighting best = {ABSENT};
    char *name = directory ? memory_copy_text(directory) : recording_newest(error);
    struct recording *recording = name ? recording_open(name, error) : NULL;
    for (size_t i = 0; recording && i < recording_writers(recording, BLOCK_PROCESS); i++) {
        struct stream stream;
        recording_read_digest(recording, i, &stream);
        consider(&stream.tables, rank, &best);
        stream_free(&stream);
    }
    if (best.outcome == ELSEWHERE)
        error_set(error, "rank %" PRIu64 " runs on %s; start `rubato noise` there", rank,
                  best.host);
    else if (best.outcome == ENDED)
        error_set(error, "rank %" PRIu64 " of %s has already ended", rank, name);
    else if (recording)
        error_set(error, "%s has no rank %" PRIu64 "; if the job is slow to start, raise --wait",
                  name, rank);
    recording_close(recording);
    free(name);
    return best;
}

bool target_by_rank(uint64_t rank, const char *directory, nanoseconds patience,
                    struct ancestor *target, struct error *error)
{
    for (nanoseconds deadline = clock_now() + patience;; usleep((useconds_t)(POLL / MICROSECOND))) {
        struct sighting seen = look(rank, directory, error);
        bool last = clock_now() >= deadline;
        bool settled = last || clock_now() > seen.process.start_ns + MPI_START;
        if (seen.outcome == NUMBERED_BY_MPI || (seen.outcome == NUMBERED_BY_LAUNCHER && settled))
            return target_by_pid((pid_t)seen.process.pid, target, error);
        if (last || seen.outcome == ELSEWHERE)
            return false;
    }
}
