"""Disturbs one rank of LAMMPS on purpose, and holds Rubato's report against what was done."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from typing import Any

from workloads import BUILD, ENVIRONMENT, RANKS, RUBATO, lammps, launcher

FOLDER = BUILD / "demo"
RECORDING = "lammps.rubato"
RUN_S = 8
NOISY_RANK = 1
NOISE_DELAY_S = 2
NOISE_S = 3
# LAMMPS stops at the time limit, so any machine takes equally long.
ENDLESS_STEPS = 10**9
# The least intersection over union at which two intervals count as the same.
GOOD_OVERLAP = 0.8


def show(command: list[str]) -> list[str]:
    print("$", shlex.join([os.path.basename(command[0]), *command[1:]]), flush=True)
    return command


def json_from(command: list[str]) -> Any:
    return json.loads(subprocess.check_output([*command, "--json"]))


def run_disturbed() -> Any:
    """Returns what `rubato noise` says that it did."""
    program = lammps(FOLDER, ENDLESS_STEPS, limit_s=RUN_S)
    run = [RUBATO, "run", "-o", RECORDING, "--", *launcher(), *program]
    noise = [RUBATO, "noise", "cpu", RECORDING, "--rank", str(NOISY_RANK)]
    noise += ["--delay", str(NOISE_DELAY_S), "--duration", str(NOISE_S)]
    with subprocess.Popen(show(run), env=ENVIRONMENT, stdin=subprocess.DEVNULL) as job:
        planted = json_from(show(noise))
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, run)
    return planted


def overlap(one: tuple[float, float], other: tuple[float, float]) -> float:
    """Intersection over union."""
    starts, ends = zip(one, other)
    return float(max(0, min(ends) - max(starts)) / (max(ends) - min(starts)))


def judge(planted: Any, report: Any) -> bool:
    zero = report["run"]["start_unix_s"]
    start, end = planted["start_unix_s"] - zero, planted["end_unix_s"] - zero
    print(f"\nPlanted:     rank {NOISY_RANK}, {start:.2f} s to {end:.2f} s, ", end="")
    print(f"a busy process (pid {planted['pid']}) on CPU {planted['cpu']}")
    if not report["findings"]:
        print("Top finding: none")
        return False
    top = report["findings"][0]
    ranks = ", ".join(str(rank) for rank in top["ranks"])
    culprit = " by {name} (pid {pid})".format(**top["culprit"]) if top.get("culprit") else ""
    print(f"Top finding: rank {ranks}, {top['start_s']:.2f} s to {top['end_s']:.2f} s, ", end="")
    print(f"{top['cause']}{culprit}")
    share = overlap((start, end), (top["start_s"], top["end_s"]))
    print(f"Intersection over union: {share:.2f}")
    return top["ranks"] == [NOISY_RANK] and share >= GOOD_OVERLAP


def main() -> None:
    if len(os.sched_getaffinity(0)) < RANKS:
        sys.exit(f"The demo needs {RANKS} CPUs, one for each rank.")
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    os.chdir(FOLDER)
    planted = run_disturbed()
    print()
    report = [RUBATO, "report", RECORDING]
    subprocess.check_call(show(report))
    matches = judge(planted, json_from(report))
    print(f"The recording is {FOLDER / RECORDING}")
    if not matches:
        sys.exit("The top finding is not what was planted. Is something else running here?")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"The demo stops: `{shlex.join(error.cmd)}` exited with {error.returncode}.")
