"""Every kernel under every compiler and level, against a dynamic count: `make test-model`."""

import pytest
from modelled import ARM64, FOLDER, build, check

HELD_OUT = FOLDER / "held_out.c"
LEVELS = "-O0", "-O2", "-O3 -mavx2 -mfma"
BUILDS = [(compiler, flags) for compiler in ("gcc", "clang") for flags in LEVELS]
BUILDS += [(ARM64, "-O0"), (ARM64, "-O2"), (ARM64, "-O3")]

# A size for valgrind, and one for QEMU, which logs each instruction.
SIZES = {
    "stream": (10007, 1003),
    "dgemm": (103, 19),
    "stencil": (45, 17),
    "solves": (403, 71),
    "conditions": (301, 61),
    "tiled": (203, 85),
    "solve": (1001, 31),
    "bodies": (211, 23),
    "rank_update": (123, 21),
    "waves": (157, 21),
    "coarsen": (499, 77),
    "convolve": (777, 67),
}


@pytest.fixture(scope="module", params=BUILDS, ids=" ".join)
def built(request, tmp_path_factory):
    compiler, flags = request.param
    return build(tmp_path_factory.mktemp("kernels"), compiler, flags, HELD_OUT), compiler


@pytest.mark.parametrize("function", SIZES)
def test_counts_are_those_of_a_run(built, function):
    program, compiler = built
    check(program, compiler, function, SIZES[function][compiler == ARM64])
