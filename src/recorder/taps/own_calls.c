/*
 * The linker sends the recorder's own file calls here, and these go straight to the kernel. So no
 * tap or other tool sees them, or takes the helper's descriptors for the program's, and none of
 * them is a point at which a thread of the program can be cancelled.
 */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN(name, parameters, ...)   \
    long __wrap_##name parameters;   \
    long __wrap_##name parameters    \
    {                                \
        return syscall(__VA_ARGS__); \
    }

OWN(open, (const char *path, int flags, mode_t mode), SYS_openat, AT_FDCWD, path, flags, mode)
OWN(openat, (int base, const char *path, int flags, mode_t mode), SYS_openat, base, path, flags,
    mode)
OWN(read, (int file, void *bytes, size_t size), SYS_read, file, bytes, size)
OWN(pread, (int file, void *bytes, size_t size, off_t at), SYS_pread64, file, bytes, size, at)
OWN(write, (int file, const void *bytes, size_t size), SYS_write, file, bytes, size)
OWN(close, (int file), SYS_close, file)
