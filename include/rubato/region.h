/*
 * Marks regions of a C or C++ program, which `rubato run` counts and times:
 *
 *     rubato_begin("halo");            {
 *     exchange();                          rubato::region region("halo");
 *     rubato_end("halo");                  exchange();
 *                                      }
 *
 * This header is all there is. Nothing of Rubato is linked (before glibc 2.34, link -ldl), and
 * without Rubato a mark does nothing. A region ends in the thread that began it. Regions may nest
 * and overlap, and a name need not outlast the call.
 */
#ifndef RUBATO_REGION_H
#define RUBATO_REGION_H

#include <dlfcn.h>
#include <string.h>

/* What the recorder exports as `rubato_mark_region`. */
typedef void rubato_marker(int begins, const char *name, size_t length);

static __inline__ __attribute__((always_inline)) void rubato_mark(int begins, const char *name)
{
    static int sought;
    static union {
        void *address;
        rubato_marker *call;
    } marker;
    if (!__atomic_load_n(&sought, __ATOMIC_ACQUIRE)) {
        void *found = dlsym(/* RTLD_DEFAULT */ NULL, "rubato_mark_region");
        if (!found)
            dlerror(); /* the program must not find this failure there */
        __atomic_store_n(&marker.address, found, __ATOMIC_RELAXED);
        __atomic_store_n(&sought, 1, __ATOMIC_RELEASE);
    }
    {
        rubato_marker *call = __atomic_load_n(&marker.call, __ATOMIC_RELAXED);
        if (call && name)
            call(begins, name, strlen(name));
    }
}

#define rubato_begin(name) rubato_mark(1, name)
#define rubato_end(name) rubato_mark(0, name)

#ifdef __cplusplus
namespace rubato
{
/* Ends with its scope, also when an exception leaves that. The name must last as long. */
class region
{
  public:
    explicit region(const char *name) : name_(name)
    {
        rubato_begin(name_);
    }
    ~region()
    {
        rubato_end(name_);
    }

  private:
    region(const region &);
    region &operator=(const region &);
    const char *name_;
};
} /* namespace rubato */
#endif

#endif
