#include "machine/store.h"

#include "base/array.h"
#include "machine/variables.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A scheduler's job id, and the id and index under which its users know a task of an array. */
static const struct scheduler {
    const char *job, *array, *index;
} SCHEDULERS[] = {
    {"SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"},
    {"PBS_JOBID"}, /* has the index in it */
    {"LSB_JOBID", "LSB_JOBID", "LSB_JOBINDEX"},
};

static const struct scheduler *find_scheduler(void)
{
    for (size_t i = 0; i < COUNT_OF(SCHEDULERS); i++)
        if (variable_text(SCHEDULERS[i].job))
            return &SCHEDULERS[i];
    return NULL;
}

const char *store_job_variable(void)
{
    const struct scheduler *scheduler = find_scheduler();
    return scheduler ? scheduler->job : NULL;
}

/* Leaves one visible component of a path, which needs no quotes in a shell. */
static void make_plain(char *name)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (char *at = name; *at; at++)
        if (!strchr(PLAIN, *at) && (at == name || !strchr(".-+@", *at)))
            *at = '_';
}

static void name_job(const struct scheduler *scheduler, char *name, size_t capacity)
{
    const char *array = variable_text(scheduler->array);
    const char *index = variable_text(scheduler->index);
    /* LSF gives index 0 to every job that is no array. */
    if (array && index && (strcmp(scheduler->array, scheduler->job) != 0 || *index != '0'))
        snprintf(name, capacity, "%s_%s", array, index);
    else
        snprintf(name, capacity, "%s", variable_text(scheduler->job));
}

/* getpwuid would load name services into every process on the machine. */
static void name_user(char *name, size_t capacity)
{
    const char *user = variable_text("USER");
    if (user || (user = variable_text("LOGNAME")))
        snprintf(name, capacity, "%s", user);
    else
        snprintf(name, capacity, "%u", geteuid());
    make_plain(name);
}

void store_path(const char *store, const char *name, uint64_t run, char *path, size_t capacity)
{
    char label[96], user[96];
    const struct scheduler *scheduler = store ? find_scheduler() : NULL;
    if (scheduler)
        name_job(scheduler, label, sizeof label);
    else
        snprintf(label, sizeof label, "%s", name);
    make_plain(label);
    /* Half of the id is enough to name a run: the claim holds all of it and refuses a clash. */
    if (!store) {
        snprintf(path, capacity, "%s-%08" PRIx32 ".rubato", label, (uint32_t)run);
        return;
    }
    name_user(user, sizeof user);
    snprintf(path, capacity, "%s/%s/%s-%08" PRIx32 ".rubato", store, user, label, (uint32_t)run);
}

bool store_enter(const char *path, struct error *error)
{
    char own[PATH_MAX / 4]; /* this runs on small stacks */
    const char *slash = strrchr(path, '/');
    if (!slash || (size_t)(slash - path) >= sizeof own)
        return error_set(error, "cannot record into %s: the path is too long", path);
    *(char *)mempcpy(own, path, (size_t)(slash - path)) = '\0';

    struct stat status;
    if ((mkdir(own, 0700) != 0 && errno != EEXIST) || lstat(own, &status) != 0)
        return error_set(error, "cannot create %s: %m", own);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return error_set(error, "cannot use %s: it is not a directory of yours; have it removed",
                         own);
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(error, "cannot use %s: others can write to it; `chmod go-w` it", own);
    return true;
}
