"""Records tests/programs/mpi/stepper.c while a test disturbs it."""

import contextlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import PROGRAMS, RUBATO, TIMEOUT_S, report, rubato, started
from watching import wait_until

CPUS = sorted(os.sched_getaffinity(0))
RECORDING = "job.rubato"
QUIET_S = 1.0
DISTURBED_S = 1.2


def stepper(build, mpi, *arguments):
    """The command of one rank, which binds itself."""
    if len(CPUS) < 2:
        pytest.skip("it takes two CPUs")
    return [PROGRAMS / "own_cpu.sh", *CPUS[:2], build("mpi/stepper.c", mpi=mpi), *arguments]


def noise(kind, *options, rank=1, duration_s=DISTURBED_S):
    words = ["noise", kind, RECORDING, "--rank", rank, "--duration", duration_s, *options]
    return json.loads(rubato(*words, "--json").stdout)


def pid_of(rank):
    return noise("cpu", rank=rank, duration_s=0.001)["target_pid"]


def repeat(action):
    deadline = time.monotonic() + DISTURBED_S
    while time.monotonic() < deadline:
        action()


@dataclass
class Outcome:
    report: dict
    start_s: float
    end_s: float

    def finding(self, cause):
        """The largest of that cause within the disturbance. A busy machine adds its own."""
        for finding in self.report["findings"]:
            shared = min(self.end_s, finding["end_s"]) - max(self.start_s, finding["start_s"])
            if finding["cause"] == cause and shared > DISTURBED_S / 2:
                return finding
        pytest.fail(f"no {cause} from {self.start_s} s:\n{rubato('report', RECORDING).stdout}")


def disturbed(command, disturb, quiet_s=QUIET_S):
    with started([RUBATO, "run", "-o", RECORDING, "--", *command]) as job:
        with contextlib.ExitStack() as ending:
            ending.callback(Path("done").touch)
            wait_until(lambda: Path("ready").exists() or job.poll() is not None)
            time.sleep(quiet_s)
            start = time.time()
            disturb()
            end = time.time()
            time.sleep(quiet_s)
        assert job.wait(TIMEOUT_S) == 0
    result = report(RECORDING)
    zero = result["run"]["start_unix_s"]
    return Outcome(result, start - zero, end - zero)
