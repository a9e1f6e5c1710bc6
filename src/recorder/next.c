#include "recorder/next.h"

#include "recorder/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The linker puts these around the section. */
extern struct next __start_next_in_libc[] __attribute__((visibility("hidden")));
extern struct next __stop_next_in_libc[] __attribute__((visibility("hidden")));

static bool in_same_file(const void *one, const void *other)
{
    return module_start((uintptr_t)one) == module_start((uintptr_t)other);
}

/* The dynamic linker lets a tool's unversioned definition stand for every version; dlvsym not. */
static void *look_up(void *scope, const char *name, const char *version)
{
    void *first = dlsym(scope, name);
    void *exact = first && version ? dlvsym(scope, name, version) : NULL;
    return exact && in_same_file(first, exact) ? exact : first;
}

/* A library whose address is kept must stay loaded. */
static void *pin(void *definition)
{
    Dl_info library;
    if (definition && dladdr(definition, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return definition;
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
    if (found &&
        (found == look_up(RTLD_DEFAULT, name, version) || in_same_file(found, (void *)pin)))
        found = NULL;
    pin(found);
    ((typeof(&dlclose))look_up(RTLD_NEXT, "dlclose", NULL))(scope);
    return found;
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

void *next_definition_for(const void *caller, const char *name)
{
    int error = errno;
    Dl_info library;
    void *found = pin(look_up(RTLD_NEXT, name, NULL));
    if (!found && dladdr(caller, &library))
        found = look_up_locally(library.dli_fname, name, NULL);
    dlerror();
    errno = error;
    return found;
}

void next_is_missing(const char *name)
{
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
            program_invocation_name, name);
    _exit(127);
}

void *next_resolve(struct next *next)
{
    void *found = next_definition(next->name, next->version);
    if (!found)
        next_is_missing(next->name);
    POST(next->function, found);
    return found;
}

void next_prepare(void)
{
    for (struct next *next = __start_next_in_libc; next < __stop_next_in_libc; next++) {
        void *found = look_up(RTLD_NEXT, next->name, next->version);
        if (!found)
            dlerror();
        POST(next->function, found);
        POST(next->is_libc, in_same_file(found, gnu_get_libc_version()));
    }
}
