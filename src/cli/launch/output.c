#include "cli/launch/output.h"

#include "base/memory.h"
#include "base/text.h"
#include "format/append.h"
#include "format/claim.h"
#include "machine/ancestry.h"
#include "machine/clock.h"
#include "machine/launcher.h"
#include "machine/store.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t identity_of(pid_t pid)
{
    struct ancestor process = {pid};
    ancestor_read(pid, &process);
    return ancestor_identity(&process);
}

static char *make_absolute(const char *path, struct error *error)
{
    if (*path == '/')
        return memory_copy_text(path);
    char *here = getcwd(NULL, 0);
    if (!here) {
        error_set(error, "cannot record into %s: the current directory is unknown: %m", path);
        return NULL;
    }
    char *absolute = memory_format("%s/%s", strcmp(here, "/") ? here : "", path);
    free(here);
    return absolute;
}

static bool has_launch(const char *directory)
{
    char *path = memory_format("%s/" LAUNCH_FILE, directory);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

bool output_claim(struct output *output, const char *named, const char *store, const char *program,
                  struct error *error)
{
    uint64_t rank = 0;
    bool is_rank = launcher_rank(&rank) && launcher_size() != 1;
    *output = (struct output){.is_rank = is_rank, .leads = !is_rank || rank == 0};
    const char *name = text_basename(program);
    if (is_rank) {
        /* Ranks may run different programs, so they take their name from the launcher. */
        struct launch launch = launcher_launch();
        output->run = launch.id ? launch.id : identity_of(getppid());
        name = launch.id ? launch.command : "ranks";
    } else {
        output->run = identity_of(getpid());
    }

    char unnamed[PATH_MAX];
    store_path(store, name, output->run, unnamed, sizeof unnamed);
    const char *path = named ? named : unnamed;
    output->existed = !is_rank && access(path, F_OK) == 0;
    /* The ranks of a launch share one id even if each goes on to start us a second time. */
    if (is_rank && output->leads && named && has_launch(named))
        return claim_refuse(named, error);
    output->directory = make_absolute(path, error);
    if (output->directory && (named || !store || store_enter(path, error)) &&
        claim_directory(path, (struct claim){output->run}, error))
        return true;
    free(output->directory);
    return false;
}

static bool write_block(struct output *output, struct tables *tables, struct clock_row *now,
                        struct error *error)
{
    tables->launch = (typeof(tables->launch)){&output->launch, 1};
    tables->clock = (typeof(tables->clock)){now, 1};
    output->block.end_ns = now->monotonic_ns;
    return append_block(output->directory, LAUNCH_FILE, &output->block, tables, error);
}

static struct clock_row read_clocks(void)
{
    return (struct clock_row){clock_now(), clock_read(CLOCK_REALTIME)};
}

bool output_begin(struct output *output, char **words, const char *note, struct error *error)
{
    struct clock_row now = read_clocks();
    output->block = (struct block){
        .kind = BLOCK_LAUNCH, .writer = identity_of(getpid()), .start_ns = now.monotonic_ns};
    output->launch = (struct launch_row){.start_unix_ns = now.unix_ns, .note = note};
    struct tables tables = {0};
    for (char **word = words; *word; word++)
        ARRAY_ADD(&tables.argument)->text = *word;
    bool written = write_block(output, &tables, &now, error);
    free(tables.argument.items);
    return written;
}

bool output_end(struct output *output, int status, struct error *error)
{
    struct clock_row now = read_clocks();
    output->block.sequence++;
    output->launch.wall_ns = now.monotonic_ns - output->block.start_ns;
    output->launch.ended = true;
    output->launch.exit_status = WIFEXITED(status) ? (uint64_t)WEXITSTATUS(status) : 0;
    output->launch.signal = WIFSIGNALED(status) ? (uint64_t)WTERMSIG(status) : 0;
    return write_block(output, &(struct tables){0}, &now, error);
}

bool output_discard(const struct output *output)
{
    DIR *directory = opendir(output->directory);
    if (!directory)
        return false;
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(directory));)
        empty = !strstr(entry->d_name, HOST_SUFFIX);
    if (empty) {
        unlinkat(dirfd(directory), LAUNCH_FILE, 0);
        unlinkat(dirfd(directory), CLAIM_FILE, 0);
    }
    closedir(directory);
    if (empty && !output->existed)
        rmdir(output->directory);
    return empty;
}
