/*
 * Tells `rubato run --tasks` about the tasks of a runtime that it does not know:
 *
 *     rubato_task_spawn(task, group);     before any other thread can take the task
 *
 *     rubato_task_begin(task);            in the thread that runs it
 *     task->run(task);
 *     rubato_task_end();
 *
 *     rubato_wait_begin();                tasks may run within a wait
 *     wait_for(group);
 *     rubato_wait_end(group);             all tasks spawned into the group have run
 *
 * A task or a group is any address, which may be used again once the task has begun or the wait
 * has ended. Tasks nest within a thread, and end in the thread that began them.
 *
 * This header is all there is. Nothing of Rubato is linked (before glibc 2.34, link -ldl), and
 * without Rubato a mark does nothing.
 */
#ifndef RUBATO_TASK_H
#define RUBATO_TASK_H

#include <dlfcn.h>
#include <stddef.h>

enum rubato_task_mark {
    RUBATO_TASK_SPAWN,
    RUBATO_TASK_BEGIN,
    RUBATO_TASK_END,
    RUBATO_WAIT_BEGIN,
    RUBATO_WAIT_END
};

/* What the recorder exports as `rubato_mark_task`. */
typedef void rubato_task_marker(int mark, const void *task, const void *group);

static __inline__ __attribute__((always_inline)) void rubato_tell(int mark, const void *task,
                                                                  const void *group)
{
    static int sought;
    static union {
        void *address;
        rubato_task_marker *call;
    } marker;
    rubato_task_marker *call;
    if (!__atomic_load_n(&sought, __ATOMIC_ACQUIRE)) {
        void *found = dlsym(/* RTLD_DEFAULT */ NULL, "rubato_mark_task");
        if (!found)
            dlerror(); /* the program must not find this failure there */
        __atomic_store_n(&marker.address, found, __ATOMIC_RELAXED);
        __atomic_store_n(&sought, 1, __ATOMIC_RELEASE);
    }
    call = __atomic_load_n(&marker.call, __ATOMIC_RELAXED);
    if (call)
        call(mark, task, group);
}

#define rubato_task_spawn(task, group) rubato_tell(RUBATO_TASK_SPAWN, task, group)
#define rubato_task_begin(task) rubato_tell(RUBATO_TASK_BEGIN, task, NULL)
#define rubato_task_end() rubato_tell(RUBATO_TASK_END, NULL, NULL)
#define rubato_wait_begin() rubato_tell(RUBATO_WAIT_BEGIN, NULL, NULL)
#define rubato_wait_end(group) rubato_tell(RUBATO_WAIT_END, NULL, group)

#endif
