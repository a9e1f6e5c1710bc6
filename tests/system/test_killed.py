"""A job that is killed leaves a recording that says so, and where each rank was."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from guest import count_of, written
from harness import RUBATO, TIMEOUT_S, line_of, report, rubato, started
from watching import so_far, state_of, wait_until

SOURCE = "guest/hang.c"


def positions(outcome):
    return {row["rank"]: (row["call"], row["site"]["line"]) for row in outcome["unfinished"]}


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL", "abort", "crash"])
def test_the_report_says_where_each_rank_was(mpi, build, ending):
    command = [RUBATO, "run", "-o", "out", "--", *mpi.launch(2, build(SOURCE, mpi=mpi), ending)]
    expected = {0: ("MPI_Recv", line_of(SOURCE, "receive")), 1: (None, line_of(SOURCE, "barrier"))}
    with started(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        wait_until(lambda: positions(so_far("out")) == expected)
        pids = [rank["pid"] for rank in so_far("out")["ranks"]]
        if ending == "SIGTERM":
            job.terminate()
        else:
            Path("go").touch()
        job.wait(TIMEOUT_S)
        wait_until(lambda: all(state_of(pid) == "Z" for pid in pids))

    outcome = report("out")
    if ending == "abort":
        expected[1] = "MPI_Abort", line_of(SOURCE, "abort")
    assert outcome["run"]["complete"] is False
    assert positions(outcome) == expected
    assert all(0 < row["since_s"] <= outcome["run"]["wall_s"] for row in outcome["unfinished"])
    assert count_of(outcome, "MPI_Barrier") == 200
    text = rubato("report", "out").stdout
    assert "Incomplete" in text and f"hang.c:{expected[0][1]}" in text.split("Last seen")[1]


def test_nothing_is_lost_without_mpi_finalize(mpi, build, record):
    # A launcher may kill the others once one rank has left, so only one is sure to get there.
    recording = record(mpi.launch(1, build(SOURCE, mpi=mpi), "return"), status=None)
    assert recording.calls["MPI_Barrier"] == (100, 0)


@pytest.mark.parametrize("seed", range(2))
def test_sigkill_loses_at_most_the_last_second(build, seed):
    with started([RUBATO, "run", "-o", "out", "--", build("guest/process.c"), "endless"]) as job:
        wait_until(lambda: count_of(so_far("out"), "write"))
        pid = so_far("out")["ranks"][0]["pid"]
        time.sleep(random.Random(seed).uniform(0, 0.8))
        a_second_earlier = written()[0]
        time.sleep(1)
        os.kill(pid, signal.SIGKILL)
        assert job.wait(TIMEOUT_S) == -signal.SIGKILL
    outcome = report("out")
    assert a_second_earlier <= count_of(outcome, "write") <= written()[0]
    assert outcome["run"]["complete"] is False
