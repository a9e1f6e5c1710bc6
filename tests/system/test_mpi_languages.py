"""The same few calls from C++, each Fortran binding and Python give the same exact answer."""

import subprocess

import pytest

from harness import PROGRAMS, ROOT, line_of, run
from tally import mpi_calls, mpi_sites

DEBIAN_PYTHON = "/usr/bin/python3"

# What one run of a ring program does, over both ranks: marker, call, routine, count and bytes.
RING = [
    ("first_receive", "MPI_Irecv", "exchange", 20, 0),
    ("second_receive", "MPI_Irecv", "exchange", 20, 0),
    ("first_send", "MPI_Send", "exchange", 20, 20 * 12),
    ("second_send", "MPI_Send", "exchange", 20, 20 * 20),
    ("wait", "MPI_Waitall", "exchange", 20, 0),
    ("gather", "MPI_Allgather", "share", 2, 2 * 28),
    ("broadcast", "MPI_Bcast", "share", 2, 44),
    ("prepare", "MPI_Send_init", "share", 2, 0),
    ("start", "MPI_Start", "share", 2, 2 * 52),
    ("receive", "MPI_Recv", "share", 2, 0),
    ("complete", "MPI_Wait", "share", 2, 0),
]
RING_CALLS = {row[1] for row in RING}


def assert_ring(record, command, source, scope=""):
    """`scope` is what the language puts before the name of a routine."""
    recording = record(command)
    assert recording.stdout == run(command).stdout != ""
    assert recording.report["run"]["ranks"] == 2

    calls = mpi_calls(recording.report)
    for call in RING_CALLS:
        rows = [row for row in RING if row[1] == call]
        assert calls.get(call) == (sum(row[3] for row in rows), sum(row[4] for row in rows)), call

    sites = {site: n for site, n in mpi_sites(recording.report).items() if site[0] in RING_CALLS}
    assert sites == {
        (call, scope + routine, source, line_of(f"mpi/{source}", marker)): count
        for marker, call, routine, count, _ in RING
    }
    return calls


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_fortran_calls_count_once_at_their_own_lines(mpi, build, record, binding, optimisation):
    flags = [f"-D{binding}", optimisation, "-fallow-argument-mismatch"]
    calls = assert_ring(record, mpi.launch(2, build("mpi/ring.F90", *flags, mpi=mpi)), "ring.F90")
    assert calls.keys() - RING_CALLS == {"MPI_Init", "MPI_Finalize"}
    assert calls["MPI_Init"] == calls["MPI_Finalize"] == (2, 0)


def test_cpp_sites_have_the_names_of_their_methods(mpi, build, record):
    command = mpi.launch(2, build("mpi/ring.cpp", mpi=mpi))
    assert_ring(record, command, "ring.cpp", "solver::Ring<int>::")


def test_mpi_loaded_late_and_privately_is_recorded(mpi, build, record):
    command = mpi.launch(2, build("mpi/load_late.c"), build("mpi/ring.cpp", "-shared", mpi=mpi))
    assert_ring(record, command, "ring.cpp", "solver::Ring<int>::")


def test_mpi4py_sites_are_lines_of_python(openmpi, record):
    if subprocess.run([DEBIAN_PYTHON, "-c", "import mpi4py"]).returncode:
        pytest.skip("python3-mpi4py is not installed: run `make deps`")
    assert_ring(record, openmpi.launch(2, DEBIAN_PYTHON, PROGRAMS / "mpi/ring.py"), "ring.py")


def test_callers_of_a_wrapper_are_two_sites_that_the_report_sums(mpi, build, record):
    recording = record(mpi.launch(1, build("mpi/wrapper.c", mpi=mpi)))
    site = ("MPI_Barrier", "meet", "wrapper.c", line_of("mpi/wrapper.c", "barrier"))
    assert mpi_sites(recording.report)[site] == 40

    reader = [source for layer in ("base", "format") for source in ROOT.glob(f"src/{layer}/*.c")]
    list_sites = build("mpi/list_sites.c", f"-I{ROOT}/src", *reader, "-lm")
    sites = run([list_sites, recording.directory]).stdout.splitlines()
    barriers = sorted(site for site in sites if "Barrier" in site)
    assert barriers == ["MPI_Barrier 10", "MPI_Barrier 30"]
