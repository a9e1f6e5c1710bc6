"""Times `rubato report` on generated recordings of growing jobs: on one core, on all, in tasks."""

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

from tools import Failure, execute, scratch
from workloads import ENVIRONMENT, GENERATOR, RUBATO, launcher

RANKS_A_HOST = 64


def ways(tasks: int) -> dict[str, list[str]]:
    """What to put before `rubato`."""
    return {
        "one core": ["taskset", "-c", str(min(os.sched_getaffinity(0)))],
        "all cores": [],
        f"{tasks} tasks": launcher(tasks),
    }


def measure(command: list[str], output: Path) -> tuple[float, float]:
    """The wall time in seconds, and the peak memory of the largest process in MB."""
    with output.open("w") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        took_s = time.perf_counter() - start
    if status:
        raise Failure(f"{command} ended with status {status}")
    return took_s, usage.ru_maxrss * 1024 / 1e6


def compare(recording: Path, output: Path, tasks: int, runs: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {way: [] for way in ways(tasks)}
    reports = set()
    for _ in range(runs):
        for way, before in ways(tasks).items():
            command = [*before, RUBATO, "report", str(recording), "--json"]
            results[way].append(measure(command, output))
            reports.add(hash(output.read_bytes()))
    if len(reports) != 1:
        raise Failure("the reports differ")
    one_core_s = statistics.median(took_s for took_s, _ in results["one core"])
    for way, pairs in results.items():
        times_s, megabytes = zip(*pairs)
        took_s = statistics.median(times_s)
        print(
            f"  {way:10} {took_s:6.2f} s ({min(times_s):.2f} to {max(times_s):.2f})"
            f"  {one_core_s / took_s:4.2f} times as fast  {max(megabytes):5.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[256, 1024, 4096, 16384])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--tasks", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--recording", type=Path, help="time this one, and generate none")
    options = parser.parse_args()
    for ranks in [None] if options.recording else options.ranks:
        with scratch() as folder:
            recording: Path = options.recording or folder / "job.rubato"
            if ranks:
                job = [f"--ranks={ranks}", f"--hosts={max(2, ranks // RANKS_A_HOST)}"]
                job += [f"--seconds={options.seconds}", f"--slow-rank={2 * ranks // 3}"]
                execute([GENERATOR, *job, str(recording)], folder)
                os.sync()
            gigabytes = sum(path.stat().st_size for path in recording.iterdir()) / 1e9
            print(f"{f'{ranks:,} ranks' if ranks else recording}, {gigabytes:.2f} GB", flush=True)
            compare(recording, folder / "report.json", options.tasks, options.runs)


if __name__ == "__main__":
    main()
