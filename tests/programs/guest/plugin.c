/* A library with one tapped call. With -DNEWER it is the same code at other lines. */
#include <unistd.h>

int put(int file);

#ifdef NEWER
#line 1000
#endif
int put(int file)
{
    return write(file, "x", 1) == 1; /* @put */
}
