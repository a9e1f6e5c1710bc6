/* Links no MPI. Loads a library that does, privately, as Python and Julia do, and calls `play`. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*play)(void) = library ? (int (*)(void))dlsym(library, "play") : NULL;
    if (!play) {
        fprintf(stderr, "cannot load the library: %s\n", dlerror());
        return 1;
    }
    return play();
}
