"""Times `rubato query` on a real trace, beside otf2-print reading the same events."""

import argparse
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tools import Failure, execute, scratch
from workloads import ENVIRONMENT, ROOT, RUBATO, installed, launcher

GROUPED = """SELECT rank, call, count(*), sum(duration_s), max(duration_s), sum(bytes)
             FROM events GROUP BY rank, call"""
ONE_SECOND = """SELECT call, count(*), avg(duration_s) FROM events
                WHERE rank = 1 AND start_s BETWEEN 1 AND 2 GROUP BY call"""
PARTS = "grouped", "peer", "tasks", "others"


@dataclass(frozen=True, order=True)
class Cost:
    wall_s: float
    cpu_s: float
    megabytes: float


def cost_of(command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise Failure(f"{command[0]} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def show(what: str, command: list[str], repeats: int) -> Cost:
    best = min(cost_of(command) for _ in range(repeats))
    print(f"{what:34}{best.wall_s:8.3f} s{best.cpu_s:8.2f} s of CPU{best.megabytes:6.0f} MB")
    return best


def record(folder: Path, calls: int) -> Path:
    source = str(ROOT / "benchmarks" / "programs" / "calls.c")
    execute([installed("mpicc.openmpi"), "-g", "-O2", source, "-o", "calls"], folder)
    execute(
        [RUBATO, "run", "--trace", "-o", "job", "--", *launcher(), "./calls", str(calls)], folder
    )
    return folder / "job"


def compare_with_peer(job: Path, folder: Path, repeats: int) -> None:
    execute([RUBATO, "export", str(job), "--to", "otf2", "-o", "otf2"], folder)
    reader = [installed("otf2-print"), "--silent", str(folder / "otf2" / "traces.otf2")]
    theirs = show("otf2-print --silent", reader, repeats)
    ours = show("grouped aggregate", [RUBATO, "query", str(job), GROUPED], repeats)
    print(f"that is {ours.wall_s / theirs.wall_s:.2f} of the peer's time")


def compare_tasks(query: list[str], repeats: int) -> None:
    one_core = [installed("taskset"), "-c", str(min(os.sched_getaffinity(0)))]
    one = show("grouped, on one core", [*one_core, *query, GROUPED], repeats)
    two = show("grouped, by two tasks", [*launcher(2), *query, GROUPED], repeats)
    print(f"two tasks are {one.wall_s / two.wall_s:.2f} times as fast, with the launch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=float, default=1e8, help="the peer needs 42 bytes for each")
    parser.add_argument("--recording", type=Path, help="one with a trace, instead of a new one")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with scratch() as folder:
        job = (options.recording or record(folder, int(options.calls))).resolve()
        query = [RUBATO, "query", str(job)]
        (row,) = json.loads(execute([*query, "--json", "SELECT count(*) n FROM events"], folder))
        print(f"{row['n']:,} events")
        if "grouped" in options.only:
            show("grouped aggregate", [*query, GROUPED], options.repeats)
            show("one rank and one second", [*query, ONE_SECOND], options.repeats)
        if "peer" in options.only:
            compare_with_peer(job, folder, options.repeats)
        if "tasks" in options.only:
            compare_tasks(query, options.repeats)
        if "others" in options.only:
            for name in "latency", "slowest-calls", "links":
                show(name, [*query, name], options.repeats)
            show("grouped, with --plain", [*query, "--plain", GROUPED], 1)
            show("every event as CSV", [*query, "--csv", "SELECT * FROM events"], 1)


if __name__ == "__main__":
    main()
