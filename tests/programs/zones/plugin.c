/* A library that calls its own function as soon as it is loaded. */
#include "counted.h"

KEPT int f_plugin(int n)
{
    COUNT();
    return 2 * n;
}

__attribute__((constructor)) static void load(void)
{
    f_plugin(0);
}
