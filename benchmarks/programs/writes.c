/* A loop of 1-byte writes to a file. */
#include "loop.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int file;

static void write_byte(void)
{
    if (write(file, "x", 1) != 1)
        abort();
}

/* The kernel's part varies between runs by more than a tap costs, so it is timed beside it. */
static void write_byte_untapped(void)
{
    if (syscall(SYS_write, file, "x", 1) != 1)
        abort();
}

int main(void)
{
    file = open("written", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    time_loop(write_byte, write_byte_untapped, 1);
    return close(file);
}
