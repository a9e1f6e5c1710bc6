/* Preloaded after the recorder, it makes each large write take 40 ms longer. */
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *buf, size_t n)
{
    if (n >= 65536)
        usleep(40000);
    return syscall(SYS_write, fd, buf, n);
}
