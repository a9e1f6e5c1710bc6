#include "recorder/destination.h"

#include "format/claim.h"
#include "machine/ancestry.h"
#include "machine/launcher.h"
#include "machine/pin_variables.h"
#include "machine/store.h"
#include "machine/variables.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Written only while the library loads. A forked child inherits it, and so joins its parent. */
static struct {
    char path[PATH_MAX];
    int failure; /* the errno that kept the path from being known */
    struct claim claim;
    bool in_store;
    pid_t chosen;
} destination;

/*
 * A relative path counts from where the user named it: the directory of `origin`. Ranks on other
 * hosts cannot see that process, so then all go by where the launcher started them.
 */
static bool find_base(const struct ancestor *origin, bool launched, char *path, size_t capacity)
{
    if (origin->pid != getpid() && (!launched || launcher_one_host()) &&
        ancestor_directory(origin, path, capacity))
        return true;
    const char *start = launched ? variable_text("OMPI_MCA_initial_wdir") : NULL;
    if (start && *start == '/')
        return (size_t)snprintf(path, capacity, "%s", start) < capacity;
    return getcwd(path, capacity);
}

static void set_path(const char *path, const struct ancestor *origin, bool launched)
{
    size_t used = 0, capacity = sizeof destination.path;
    if (*path != '/') {
        if (!find_base(origin, launched, destination.path, capacity - 1))
            destination.failure = errno ? errno : ENAMETOOLONG;
        used = destination.failure ? 0 : strlen(destination.path);
        if (used > 1)
            destination.path[used++] = '/';
    }
    if ((size_t)snprintf(destination.path + used, capacity - used, "%s", path) >= capacity - used)
        destination.failure = ENAMETOOLONG;
}

/* Without `rubato run`, a run is a launch, or else the processes below one ancestor. */
static void prepare_alone(const char *output)
{
    const char *store = output ? NULL : variable_text(STORE_VARIABLE);
    struct launch launch = launcher_launch();
    const char *shared = store && !launch.id ? store_job_variable() : NULL;
    const char *naming =
        output == config_value(OUTPUT_VARIABLE) ? CONFIG_VARIABLE : OUTPUT_VARIABLE;
    struct ancestor origin = ancestor_topmost(output ? naming : shared);
    uint64_t family = ancestor_identity(&origin);
    destination.claim = launch.id ? (struct claim){launch.id, family} : (struct claim){family};
    destination.in_store = store;

    char unnamed[PATH_MAX];
    if (!output)
        store_path(store, launch.id ? launch.command : origin.name, destination.claim.run, unnamed,
                   sizeof unnamed);
    set_path(output ? output : unnamed, &origin, launch.id);
}

/* The pid alone would also match an unrelated process on another host. */
static void note_choice(void)
{
    const char *choice = variable_text(CHOSEN_VARIABLE);
    char *identity;
    struct ancestor self;
    if (choice && strtol(choice, &identity, 10) == getpid() && ancestor_read(getpid(), &self) &&
        strtoull(identity, NULL, 16) == ancestor_identity(&self))
        destination.chosen = self.pid;
}

bool destination_prepare(void)
{
    /* A privileged program must not create directories where its caller says. */
    if (variable_is_on(OFF_VARIABLE) || getauxval(AT_SECURE))
        return false;
    if (variable_is_on(PIN_ONLY_VARIABLE) && !variable_text(RUN_VARIABLE))
        return false;
    config_adopt();
    int saved = errno;
    memset(&destination, 0, sizeof destination);
    const char *output = variable_text(OUTPUT_VARIABLE), *run = variable_text(RUN_VARIABLE);
    if (output && run) {
        destination.claim.run = strtoull(run, NULL, 16);
        set_path(output, &(struct ancestor){getpid()}, false);
        note_choice();
    } else {
        prepare_alone(output);
    }
    errno = saved;
    return true;
}

bool destination_chose_us(void)
{
    return destination.chosen == getpid();
}

const char *destination_open(struct error *error)
{
    if (destination.failure) {
        errno = destination.failure;
        error_set(error, "cannot record into %.200s: %m", destination.path);
        return NULL;
    }
    bool claimed = (!destination.in_store || store_enter(destination.path, error)) &&
                   claim_directory(destination.path, destination.claim, error);
    return claimed ? destination.path : NULL;
}
