"""Every call of the recorder's table, against programs that keep a tally of their own."""

import functools
from types import SimpleNamespace

import pytest

from harness import run
from mpi_header import prototypes
from mpi_table import table_rows
from tally import Tally, mpi_calls, mpi_sites
from toolchain import Mpi

# A program of tests/programs/mpi with its argument, and its number of ranks.
SIZED = {
    "point_to_point": 2,
    "collectives plain": 3,
    "collectives in_place": 3,
    "collectives away_from_root": 3,
    "collectives huge": 1,
    "intercommunicator": 3,
    "neighbours": 3,
    "one_sided": 2,
    "files": 2,
}
UNSIZED = {"communicators": 2, "reused_handles": 2, "errors": 2}
# Open MPI 4.1 has no sessions or large counts, and Debian's MPICH cannot connect processes.
ONLY = {"openmpi": {"spawn": 1, "connect": 2}, "mpich": {"session": 2}}
RANKS = SIZED | UNSIZED | ONLY["openmpi"] | ONLY["mpich"]
# Open MPI joins worlds by TCP, and would leave out the one interface that every machine has.
LOOPBACK = {"OMPI_MCA_btl_tcp_if_include": "lo"}

CASES = [(mpi, program, False) for mpi in ONLY for program in SIZED | UNSIZED | ONLY[mpi]]
CASES += [("mpich", program, True) for program in SIZED]
each_case = pytest.mark.parametrize(
    "case", CASES, ids=lambda case: f"{case[0]}-{case[1]}{' large' * case[2]}"
)


@pytest.fixture(scope="session")
def outcome(build, record, tmp_path_factory):
    """outcome(CASE) runs a case bare and recorded, once."""

    @functools.cache
    def outcome(case):
        name, program, large = case
        source, *arguments = program.split()
        mpi = Mpi(name)
        binary = build(f"mpi/{source}.c", *["-DLARGE"] * large, mpi=mpi)
        command = mpi.launch(RANKS[program], binary, *arguments)
        bare, recorded = tmp_path_factory.mktemp("bare"), tmp_path_factory.mktemp("recorded")
        run(command, cwd=bare, env=LOOPBACK)
        report = record(command, cwd=recorded, env=LOOPBACK).report
        return SimpleNamespace(bare=Tally(bare), tally=Tally(recorded), report=report)

    return outcome


@each_case
def test_counts_and_bytes_are_exact(outcome, case):
    assert mpi_calls(outcome(case).report) == outcome(case).tally.calls


@each_case
def test_each_call_is_at_its_line(outcome, case):
    assert mpi_sites(outcome(case).report) == outcome(case).tally.sites


@each_case
def test_the_program_receives_what_it_does_bare(outcome, case):
    assert any(outcome(case).bare.results)
    assert outcome(case).tally.results == outcome(case).bare.results


def test_spawned_worlds_are_kept_apart(outcome):
    job = outcome(("openmpi", "spawn", False)).report["run"]
    assert (job["ranks"], job["worlds"]) == (1 + 2 + 1, 3)


def test_ranks_of_a_session_form_one_world(outcome):
    job = outcome(("mpich", "session", False)).report["run"]
    assert (job["ranks"], job["worlds"]) == (2, 1)


def test_abort_keeps_its_status_and_the_calls_before_it(mpi, build, record):
    command = mpi.launch(1, build("mpi/abort.c", mpi=mpi))
    recording = record(command, status=run(command, status=None).returncode)
    assert recording.returncode == 7
    assert mpi_calls(recording.report)["MPI_Allreduce"] == (1, 12)
    assert not recording.report["run"]["complete"]


def test_no_row_of_the_table_is_left_untried(mpi, outcome):
    tried = {call for case in CASES if case[0] == mpi.name for call in outcome(case).tally.calls}
    tried |= {"MPI_Abort", "MPI_Init_thread"}  # above, and in test_mpi_load.py
    assert table_rows().keys() & prototypes(mpi).keys() - tried == set()
