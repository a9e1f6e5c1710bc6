"""Whatever became of a recording, the rest of it reads and the loss is stated."""

import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from guest import count_of, warnings_of
from harness import RUBATO, TIMEOUT_S, report, rubato, started
from hosts import across_hosts
from watching import so_far, wait_until

FIRST, SECOND = Path("out/node2.host.blocks"), Path("out/node3.host.blocks")

# A header as docs/format.md gives it, for an empty block of format 2.
NEWER_HEADER = b"\xb5RUB" + struct.pack("<IHHIII3Q", 0x83FFE94A, 2, 1, 0, 0, 0x51D8E999, 0, 0, 0)


@pytest.fixture(scope="module")
def whole(mpich, build, record):
    """Two ranks on two hosts, with one barrier each."""
    recording = record(across_hosts(mpich, build("launched.c", mpi=mpich)))
    assert recording.report["run"]["complete"] and recording.calls["MPI_Barrier"] == (2, 0)
    return recording.directory


@pytest.fixture
def sound(whole):
    """Copies the recording to `out`, and gives the bytes of the second host's file."""
    shutil.copytree(whole, "out")
    return SECOND.read_bytes()


def assert_the_first_host_reads_and_the_loss_is_stated():
    outcome = report("out")
    assert outcome["run"]["complete"] is False
    assert "node2" in outcome["run"]["hosts"]
    assert count_of(outcome, "MPI_Barrier") in (1, 2)
    assert "damaged" in warnings_of(outcome)
    text = rubato("report", "out").stdout
    assert "Incomplete" in text and "damaged" in text


@pytest.mark.parametrize("end", [1, 47, 60, -30, -1])
def test_a_file_that_was_cut_short(sound, end):
    SECOND.write_bytes(sound[:end])
    assert_the_first_host_reads_and_the_loss_is_stated()


@pytest.mark.parametrize("seed", range(10))
def test_a_file_with_flipped_bytes(sound, seed):
    chance, damaged = random.Random(seed), bytearray(sound)
    for position in chance.sample(range(len(sound)), 1 + seed):
        damaged[position] ^= chance.randrange(1, 256)
    SECOND.write_bytes(damaged)
    assert_the_first_host_reads_and_the_loss_is_stated()
    rubato("export", "out", "--to", "vapro", "-o", "logs")
    assert "log2_0.txt" in os.listdir("logs")


def test_garbage_around_the_blocks_costs_no_call(sound):
    garbage = random.Random(1).randbytes(5000)
    SECOND.write_bytes(garbage + sound + bytes(4096))
    assert_the_first_host_reads_and_the_loss_is_stated()
    assert count_of(report("out"), "MPI_Barrier") == 2


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_bytes(b"")])
def test_a_missing_host(sound, lose):
    lose(SECOND)
    outcome = report("out")
    assert (outcome["run"]["hosts"], outcome["run"]["complete"]) == (["node2"], False)
    assert count_of(outcome, "MPI_Barrier") == 1
    assert "1 of 2 ranks left no data" in rubato("report", "out").stdout


def test_the_hosts_files_alone_are_enough(sound):
    for file in set(Path("out").iterdir()) - {FIRST, SECOND}:
        file.unlink()
    outcome = report("out")
    assert (outcome["run"]["complete"], count_of(outcome, "MPI_Barrier")) == (True, 2)


@pytest.mark.parametrize("words", ["report", "report --json", "export --to vapro -o logs"])
def test_a_newer_format_asks_for_a_newer_rubato(sound, words):
    SECOND.write_bytes(NEWER_HEADER + sound)
    result = rubato(*words.split(), "out", status=1)
    assert "it has format 2" in result.stderr and "use a newer Rubato" in result.stderr
    assert (result.stdout, os.listdir()) == ("", ["out"])


def test_a_recording_that_is_still_being_written(mpi, build):
    ranks = mpi.launch(2, build("launched.c", mpi=mpi), "go")
    with started([RUBATO, "run", "-o", "out", "--", *ranks], stdout=subprocess.DEVNULL) as job:
        wait_until(lambda: count_of(so_far("out"), "MPI_Barrier") == 2)
        assert report("out")["run"]["complete"] is False
        assert "still running" in rubato("report", "out").stdout
        Path("go").touch()
        assert job.wait(TIMEOUT_S) == 0
    outcome = report("out")
    assert (outcome["run"]["complete"], count_of(outcome, "MPI_Barrier")) == (True, 2)
