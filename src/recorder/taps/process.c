/*
 * The taps of calls that end or change the process. None is recorded as a call. dlopen has no tap,
 * because it looks at its caller to know where to search.
 */
#include "descriptors.h"
#include "words.h"

#include "recorder/recorder.h"

#include <alloca.h>
#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#define EXIT(symbol)                     \
    WORD_TAP(symbol, 6)                  \
    {                                    \
        recorder_exit();                 \
        return FORWARD_TO_LIBC(#symbol); \
    }

EXIT(_exit)
EXIT(_Exit)

#define EXECUTE(forward)              \
    ({                                \
        recorder_flush(END_EXEC);     \
        int failure = (int)(forward); \
        recorder_resume();            \
        failure;                      \
    })

#define EXEC(symbol)                                    \
    WORD_TAP(symbol, 6)                                 \
    {                                                   \
        return (word)EXECUTE(FORWARD_TO_LIBC(#symbol)); \
    }

EXEC(execv)
EXEC(execve)
EXEC(execvp)
EXEC(execvpe)
EXEC(fexecve)
#if __GLIBC_PREREQ(2, 34)
EXEC(execveat)
#endif

/* C cannot pass `...` on, so the list becomes a vector. The child of a vfork has only the stack. */
static int execute_list(typeof(execve) *next, const char *file, const char *first, va_list rest,
                        bool has_environment)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *each = first; each; each = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return EXECUTE(next(file, arguments, has_environment ? va_arg(rest, char **) : environ));
}

#define EXEC_LIST(symbol, vector_form, has_environment)                                           \
    TAP int tap_##symbol(const char *file, const char *first, ...) __asm__(#symbol);              \
    int tap_##symbol(const char *file, const char *first, ...)                                    \
    {                                                                                             \
        va_list rest;                                                                             \
        va_start(rest, first);                                                                    \
        int result = execute_list(NEXT_IN_LIBC(vector_form), file, first, rest, has_environment); \
        va_end(rest);                                                                             \
        return result;                                                                            \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

/* The parent ends inside libc, past every tap, and the child's descriptors change there. */
TAP int daemon(int nochdir, int noclose)
{
    recorder_exit();
    int result = NEXT_IN_LIBC(daemon)(nochdir, noclose);
    descriptors_forget(STDIN_FILENO, STDERR_FILENO);
    recorder_resume();
    return result;
}

TAP int dlclose(void *handle)
{
    int result = NEXT_IN_LIBC(dlclose)(handle);
    ADD_SHARED(module_unloads, 1);
    return result;
}

/* The kernel refuses these to a process of several threads. */
#define ALONE(symbol, needs_one_thread)                              \
    WORD_TAP(symbol, 6)                                              \
    {                                                                \
        bool paused = (needs_one_thread) && recorder_pause_helper(); \
        word result = FORWARD_TO_LIBC(#symbol);                      \
        if (paused)                                                  \
            recorder_goes_parallel();                                \
        return result;                                               \
    }

ALONE(unshare, (a1 & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)))
ALONE(setns, true)

/*
 * A seccomp filter may kill the program for any system call of the recorder's. Filters are also
 * installed by a raw system call, but an ordinary user's must follow PR_SET_NO_NEW_PRIVS.
 */
WORD_TAP(prctl, 6)
{
    if ((int)a1 == PR_SET_SECCOMP || (int)a1 == PR_SET_NO_NEW_PRIVS)
        recorder_retire();
    return FORWARD_TO_LIBC("prctl");
}
