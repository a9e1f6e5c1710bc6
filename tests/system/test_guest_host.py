"""The recorder as a guest of hosts with wrong clocks, or that refuse it counters."""

import subprocess
import time
from pathlib import Path

import pytest

from guest import count_of, warnings_of
from harness import LIBRARY, RUBATO, TIMEOUT_S, report, rubato, run, started
from hosts import across_hosts
from watching import so_far, wait_until


def recorded_bytes():
    return [file.stat().st_size for file in sorted(Path("out").glob("*.host.blocks"))]


def test_clocks_that_differ_and_are_set_back_give_one_time_axis(mpi, build, tmp_path):
    clock = build("guest/false_clock.c", "-shared")
    settings = "env", f"LD_PRELOAD={LIBRARY}:{clock}", f"STEP={tmp_path}/step", "AHEAD_MS=3600000"
    ranks = across_hosts(mpi, *settings, build("launched.c", mpi=mpi), tmp_path / "go")
    before = time.monotonic()
    with started([RUBATO, "run", "-o", "out", "--", *ranks], stdout=subprocess.DEVNULL) as job:
        wait_until(lambda: len(so_far("out")["unfinished"]) == 2)
        Path("step").touch()
        sizes = recorded_bytes()
        wait_until(lambda: all(now > then for now, then in zip(recorded_bytes(), sizes)))
        Path("go").touch()
        assert job.wait(TIMEOUT_S) == 0
    elapsed_s = time.monotonic() - before

    outcome = report("out")
    assert outcome["run"]["complete"] and 0 < outcome["run"]["wall_s"] < elapsed_s + 1
    assert all(0 <= call["time_s"] <= 2 * elapsed_s for call in outcome["calls"])
    assert "clock_skew" in warnings_of(outcome)


def test_forbidden_counters_are_explained_and_the_rest_is_recorded(build):
    container = build("guest/no_counters.c")
    if run([container, "true"], status=None).returncode:
        pytest.skip("this kernel has no seccomp filters")
    command = build("guest/threads.c"), "waits"
    recorded = run([container, RUBATO, "run", "-o", "out", "--", *command])
    assert recorded.stdout == run([container, *command]).stdout
    outcome = report("out")
    assert count_of(outcome, "pthread_barrier_wait") == 300
    assert "container's policy" in outcome["run"]["counters_missing"]
    assert "container's policy" in rubato("report", "out").stdout


def test_a_program_that_confines_itself_is_left_alone(build):
    Path("text").write_text("word\n" * 100_000)
    command = build("guest/confined.c"), "text"
    if run(command, status=None).returncode:
        pytest.skip("this kernel has no seccomp filters")
    preloaded = {"LD_PRELOAD": LIBRARY, "RUBATO_OUTPUT": "unnamed"}
    for result in run(command, preloaded), rubato("run", "-o", "out", "--", *command):
        assert result.stdout == Path("text").read_text()
    assert "confined" in warnings_of(report("out"))
