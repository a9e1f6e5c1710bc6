/* Opens a library that only its own RUNPATH leads to. Optimised, the function ends by a jump. */
#include "counted.h"

#include <dlfcn.h>

void *f_opens(const char *name);

KEPT void *f_opens(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

int main(void)
{
    return !f_opens("plugin.so");
}
