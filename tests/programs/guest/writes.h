/* The tapped call that most cases count: a write of one byte to the file "written". */
#pragma once

#include "cases.h"

#include <fcntl.h>
#include <unistd.h>

static inline int open_written(void)
{
    int file = open("written", O_WRONLY | O_CREAT | O_APPEND, 0666);
    CHECK(file >= 0);
    return file;
}

static inline void write_bytes(int file, int count)
{
    while (count--)
        CHECK(write(file, "x", 1) == 1); /* @write */
}

/* Goes on until the process is recorded, however it was started. */
static inline void write_while_busy(int file)
{
    for (int round = 0; !is_worth_keeping(); round++)
        if (round % 100 == 0)
            write_bytes(file, 1);
}
