"""Jobs of unusual shapes, and other tools in the same process, leave results and counts right."""

import shlex

import pytest

from harness import LIBRARY, RUBATO, report, run
from tally import mpi_calls

# What one rank of the ring programs sends with MPI_Send.
SENDS, SENT_BYTES = 20, 320


def sends_of(ranks):
    return (ranks * SENDS, ranks * SENT_BYTES)


@pytest.fixture
def ring(mpi, build):
    return build("mpi/ring.cpp", mpi=mpi)


def test_executables_of_one_job_are_one_world(mpi, build, record, ring):
    command = mpi.launch(1, ring, ":", "-np", 1, build("mpi/ring.F90", "-DUSE_MPI", mpi=mpi))
    recording = record(command)
    assert recording.stdout == run(command).stdout
    assert (recording.report["run"]["ranks"], recording.report["run"]["worlds"]) == (2, 1)
    assert recording.calls["MPI_Send"] == sends_of(2)


@pytest.mark.parametrize("script", ["{0}; {0}", "{0} & {0}; wait"], ids=["in turn", "at once"])
def test_jobs_of_one_script_are_two_worlds(mpi, record, ring, script):
    job = shlex.join(str(word) for word in mpi.launch(2, ring))
    recording = record(["sh", "-ec", script.format(job)])
    assert (recording.report["run"]["ranks"], recording.report["run"]["worlds"]) == (4, 2)
    assert recording.calls["MPI_Send"] == sends_of(4)


def test_one_script_may_use_both_mpis(openmpi, mpich, build, record):
    jobs = [mpi.launch(2, build("mpi/ring.cpp", mpi=mpi)) for mpi in (openmpi, mpich)]
    recording = record(["sh", "-ec", ";".join(shlex.join(map(str, job)) for job in jobs)])
    assert (recording.report["run"]["ranks"], recording.report["run"]["worlds"]) == (4, 2)
    assert recording.calls["MPI_Send"] == sends_of(4)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_job_ends_when_only_one_rank_is_recorded(mpi, ring, rank):
    ranks = [[ring], [ring]]
    ranks[rank] = [RUBATO, "run", "-o", "some.rubato", "--", ring]
    partly = run(mpi.launch(1, *ranks[0], ":", "-np", 1, *ranks[1]))
    assert partly.stdout == run(mpi.launch(2, ring)).stdout
    assert mpi_calls(report("some.rubato"))["MPI_Send"] == sends_of(1)


def test_callbacks_may_call_mpi(mpi, build, record):
    command = mpi.launch(2, build("mpi/callbacks.c", mpi=mpi))
    recording = record(command)
    assert recording.stdout == run(command).stdout == "seen 262, product 42, errno kept 1\n"
    for call, sent in {"MPI_Comm_dup": 0, "MPI_Send": 0, "MPI_Reduce": 8, "MPI_Recv": 0}.items():
        assert recording.calls[call] == (2, sent)


@pytest.mark.parametrize("order", ["{rubato}:{tool}", "{tool}:{rubato}"])
def test_another_profiler_and_rubato_both_see_every_call(mpi, build, ring, order):
    tool = build("mpi/profiler.c", "-shared", mpi=mpi)
    preload = "LD_PRELOAD=" + order.format(rubato=LIBRARY, tool=tool)
    alone = run(mpi.launch(2, "env", f"LD_PRELOAD={tool}", ring))
    both = run(mpi.launch(2, "env", preload, "RUBATO_OUTPUT=both.rubato", ring))
    assert "40 sends of 640 bytes, 0 queries" in alone.stdout
    assert both.stdout == alone.stdout
    assert mpi_calls(report("both.rubato"))["MPI_Send"] == sends_of(2)


def test_a_program_built_with_address_sanitizer_is_recorded(mpi, build, record):
    command = mpi.launch(2, build("mpi/ring.cpp", "-fsanitize=address", mpi=mpi))
    leaks_of_mpi = {"ASAN_OPTIONS": "detect_leaks=0"}
    recording = record(command, env=leaks_of_mpi)
    assert recording.stdout == run(command, env=leaks_of_mpi).stdout
    assert recording.calls["MPI_Send"] == sends_of(2)
