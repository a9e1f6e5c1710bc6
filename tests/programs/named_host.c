/* For each LIBRARY FUNCTION pair: loads it, prints its address, calls it and unloads it. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_SELF); /* so that a first barrier maps nothing between the plugins */
    for (int i = 1; i + 1 < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void *function = library ? dlsym(library, argv[i + 1]) : NULL;
        if (!function)
            return 1;
        printf("%p\n", function);
        ((int (*)(void))function)();
        dlclose(library);
    }
    MPI_Finalize();
    return 0;
}
