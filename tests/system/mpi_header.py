"""The functions that an installed mpi.h declares."""

import functools
import re

from harness import run

# A parameter list, with one level of parentheses inside it for pointers to functions.
PROTOTYPE = re.compile(r"\b(MPI_[A-Z]\w*)\s*\(((?:[^()]|\([^()]*\))*)\)")


@functools.cache
def prototypes(mpi):
    """The parameters of each function, as their declarations."""
    command = [mpi.tool("mpicc"), "-E", "-P", "-include", "mpi.h", "-x", "c", "/dev/null"]
    functions = {}
    for declaration in " ".join(run(command).stdout.split()).split(";"):
        found = PROTOTYPE.search(declaration)
        if found and "typedef" not in declaration and "{" not in declaration:
            parameters = [parameter.strip() for parameter in found[2].split(",")]
            functions[found[1]] = [each for each in parameters if each not in ("void", "...")]
    return functions
