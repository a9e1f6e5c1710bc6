"""One recorded run, with or without a planted disturbance."""

import json
import random
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import quota
from workloads import ENVIRONMENT, RUBATO

# A program with no MPI first appears in its recording after this long.
FIRST_BLOCK_S = 0.9


@dataclass(frozen=True)
class Plan:
    kind: str
    rank: int
    start_s: float
    duration_s: float
    strength: float


@dataclass
class Trial:
    program: str
    recording: str
    plan: Plan | None = None
    start_unix_s: float = 0  # of the disturbance, as it really happened
    end_unix_s: float = 0


def draw(chooser: random.Random, kinds: list[str], ranks: int, quiet_s: float) -> Plan:
    start_s = chooser.uniform(FIRST_BLOCK_S, max(FIRST_BLOCK_S, 0.5 * quiet_s))
    return Plan(
        kind=chooser.choice(kinds),
        rank=chooser.randrange(ranks),
        start_s=start_s,
        duration_s=chooser.uniform(0.25, 0.8) * (quiet_s - start_s),
        strength=chooser.choice([1.0, chooser.uniform(0.3, 1.0)]),
    )


def report(recording: str) -> Any:
    words = [RUBATO, "report", recording, "--json"]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)


def noise(trial: Trial, plan: Plan, folder: Path, kind: str, duration_s: float) -> Any:
    words = [RUBATO, "noise", kind, trial.recording, "--json", f"--rank={plan.rank}"]
    words += [f"--duration={duration_s:.3f}", f"--strength={plan.strength:.2f}"]
    return json.loads(subprocess.run(words, cwd=folder, check=True, capture_output=True).stdout)


def disturb(trial: Trial, plan: Plan, folder: Path) -> None:
    if plan.kind != "quota":
        truth = noise(trial, plan, folder, plan.kind, plan.duration_s)
        trial.start_unix_s, trial.end_unix_s = truth["start_unix_s"], truth["end_unix_s"]
        return
    # A millisecond of noise is the cheapest way to learn the rank's pid.
    pid = noise(trial, plan, folder, "cpu", 0.001)["target_pid"]
    with quota.limited(pid, 1 - 0.7 * plan.strength):
        trial.start_unix_s = time.time()
        time.sleep(plan.duration_s)
        trial.end_unix_s = time.time()


def perform(trial: Trial, command: list[str], folder: Path) -> float:
    """Returns the wall time."""
    started = time.monotonic()
    with (folder / "output").open("w") as output, subprocess.Popen(
        [RUBATO, "run", "-o", trial.recording, "--", *command],
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
    ) as job:
        if trial.plan:
            time.sleep(trial.plan.start_s)
            disturb(trial, trial.plan, folder)
    if job.returncode:
        raise RuntimeError(f"{trial.program} failed; see {folder / 'output'}")
    return time.monotonic() - started
