#include "recorder/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *look_up(void *scope, const char *name, const char *version)
{
    return version ? dlvsym(scope, name, version) : dlsym(scope, name);
}

struct search {
    size_t skipped; /* objects still to pass over */
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    if (search->skipped--)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

/* A scope that was loaded with RTLD_LOCAL never holds the recorder, nor a tool preloaded before. */
static void *look_up_locally(const char *path, const char *name, const char *version)
{
    void *scope = path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!scope)
        return NULL;
    void *found = look_up(scope, name, version);
    Dl_info own, other;
    if (found && found != look_up(RTLD_DEFAULT, name, version) &&
        dladdr((void *)next_definition, &own) && dladdr(found, &other) &&
        own.dli_fbase != other.dli_fbase)
        return found; /* and the library stays open, since its address is kept */
    static int (*close_library)(void *);
    if (!PEEK(close_library))
        POST(close_library, (int (*)(void *))dlsym(RTLD_NEXT, "dlclose"));
    PEEK(close_library)(scope);
    return NULL;
}

/* dlopen may not be called while the list is being walked, so each object takes a walk. */
__attribute__((noinline)) static void *search_all(const char *name, const char *version)
{
    static size_t lucky; /* the same library usually has the next name too */
    struct search search = {.skipped = PEEK(lucky)};
    void *found = NULL;
    if (dl_iterate_phdr(copy_path, &search))
        found = look_up_locally(search.path, name, version);
    for (size_t object = 0; !found; object++) {
        search.skipped = object;
        if (!dl_iterate_phdr(copy_path, &search))
            break;
        if ((found = look_up_locally(search.path, name, version)))
            POST(lucky, object);
    }
    dlerror(); /* the program must not find our failed look-ups there */
    return found;
}

void *next_definition(const char *name, const char *version)
{
    int error = errno;
    void *found = look_up(RTLD_NEXT, name, version);
    if (!found)
        found = search_all(name, version);
    errno = error;
    return found;
}

void *next_resolve(void **cache, const char *name, const char *version)
{
    void *found = next_definition(name, version);
    if (!found) {
        dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
                program_invocation_name, name);
        _exit(127);
    }
    POST(*cache, found);
    return found;
}
