/* Which family of MPI a program or a launcher belongs to. */
#pragma once

enum family {
    FAMILY_UNKNOWN,
    FAMILY_OPEN_MPI,
    FAMILY_MPICH, /* with Intel's and MVAPICH, which start through Hydra too */
    FAMILY_SLURM, /* of launchers alone */
};

/* By the libraries that the file names itself. */
enum family family_of_program(const char *path);

/* By the name and the neighbours of the file that `path` leads to. */
enum family family_of_launcher(const char *path);
