#include "format/claim.h"

#include "base/units.h"
#include "format/append.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    CLAIM_SIZE = 34, /* two words of 16 digits, a space and a newline */
};

/* A claim is empty between its creation and its one write, which a busy file server can delay. */
static const nanoseconds PATIENCE = 4 * SECOND;
static const nanoseconds FIRST_PAUSE = 100 * MICROSECOND;

/* readdir would allocate. */
static bool is_empty(int directory)
{
    _Alignas(struct dirent64) char entries[sizeof(struct dirent64)];
    long size;
    while ((size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                return false;
            at += entry->d_reclen;
        }
    }
    return size == 0;
}

/* Returns 0 or an errno. */
static int create_claim(int directory, struct claim claim)
{
    struct rlimit limit; /* a write beyond it raises SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < CLAIM_SIZE)
        return EFBIG;
    int file = openat(directory, CLAIM_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    char text[CLAIM_SIZE + 1];
    snprintf(text, sizeof text, "%016" PRIx64 " %016" PRIx64 "\n", claim.run, claim.around);
    errno = ENOSPC; /* what a short write means */
    int failure = write(file, text, CLAIM_SIZE) == CLAIM_SIZE ? 0 : errno;
    if (close(file) != 0 && !failure)
        failure = errno;
    if (failure)
        unlinkat(directory, CLAIM_FILE, 0);
    return failure;
}

/* Returns 0 or an errno. What is no claim reads as run 0, which nobody has. */
static int read_claim(int directory, struct claim *claim)
{
    char text[CLAIM_SIZE + 1] = "";
    for (nanoseconds pause = FIRST_PAUSE;; pause *= 2) {
        /* Opened anew each time, because NFS shows others' writes only then. */
        int file = openat(directory, CLAIM_FILE, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (file < 0)
            return errno;
        ssize_t size = read(file, text, CLAIM_SIZE);
        close(file);
        if (size != 0 || pause > PATIENCE / 2)
            break;
        nanosleep(&(struct timespec){(time_t)(pause / SECOND), (long)(pause % SECOND)}, NULL);
    }
    char *end;
    claim->run = strtoull(text, &end, 16);
    claim->around = strtoull(end, NULL, 16);
    return 0;
}

static bool same_run(struct claim a, struct claim b)
{
    return a.run && b.run && (a.run == b.run || a.run == b.around || a.around == b.run);
}

bool claim_refuse(const char *directory, struct error *error)
{
    return error_set(error,
                     "cannot record into %s: it already holds the recording of another run; "
                     "remove it or name a new directory",
                     directory);
}

static bool claim_opened(int directory, const char *path, struct claim ours, struct error *error)
{
    /* The claim is a recording's first file, so whoever sees any file can also read the claim. */
    int failure = is_empty(directory) ? create_claim(directory, ours) : EEXIST;
    struct claim owner = ours;
    if (failure == EEXIST)
        failure = read_claim(directory, &owner);
    if (failure == ENOENT)
        return error_set(error,
                         "cannot record into %s: it is not empty and is no recording; "
                         "name a new directory",
                         path);
    errno = failure;
    if (failure)
        return error_set(error, "cannot record into %s: %m", path);
    return same_run(owner, ours) || claim_refuse(path, error);
}

bool claim_directory(const char *directory, struct claim claim, struct error *error)
{
    bool made = mkdir(directory, 0777) == 0;
    if (!made && errno != EEXIST)
        return error_set(error, "cannot create %s: %m", directory);
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool claimed = descriptor >= 0 ? claim_opened(descriptor, directory, claim, error)
                                   : error_set(error, "cannot record into %s: %m", directory);
    if (descriptor >= 0)
        close(descriptor);
    if (made && !claimed)
        rmdir(directory);
    return claimed;
}
