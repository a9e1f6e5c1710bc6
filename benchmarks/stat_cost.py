"""Times `rubato stat` beside `perf stat`, and compares their counts of one program."""

import argparse
import json
import resource
import statistics
import tempfile
import time
from pathlib import Path

from paired import interleave
from tools import execute
from workloads import RUBATO, installed

EVENTS = "task-clock,page-faults,major-faults,context-switches,cpu-migrations"
# Faults in 200 MB, a page at a time.
TOUCH = ["dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1", "status=none"]
# For each case: the options of rubato, those of perf, and the command.
CASES: dict[str, tuple[list[str], list[str], list[str]]] = {
    "start and end": ([], [], ["true"]),
    "on each of two CPUs": (["-A", "-c", "0,1"], ["-A", "-C", "0,1"], ["true"]),
    "500 intervals of 1 ms": (["-t", "1ms"], ["-I", "1"], ["sleep", "0.5"]),
}


def cost(command: list[str], folder: Path) -> tuple[float, float]:
    """Wall and CPU time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    execute(command, folder)
    wall_s, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=15)
    repetitions = parser.parse_args().repetitions
    ours = [str(RUBATO), "stat", "-g", EVENTS, "-o"]
    perf = [str(installed("perf")), "stat", "-e", EVENTS, "-x", ";", "-o"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{'median ms':24}{'wall':>8}{'perf':>8}{'CPU':>8}{'perf':>8}")
        for case, (own, theirs, command) in CASES.items():
            lines = [*ours, "out", *own, "--", *command], [*perf, "out", *theirs, "--", *command]
            costs = interleave((0, 1), repetitions, lambda tool: cost(lines[tool], folder))
            medians = [
                statistics.median(each[kind] for each in costs[tool])
                for kind in (0, 1)
                for tool in (0, 1)
            ]
            print(f"{case:24}" + "".join(f"{1000 * each:8.1f}" for each in medians))

        execute([*ours, "out.json", "--", *TOUCH], folder)
        events = json.loads((folder / "out.json").read_text())["tables"][0]["total"]["events"]
        execute([*perf, "out", "--", *TOUCH], folder)
        row = next(row for row in (folder / "out").read_text().splitlines() if "page-faults" in row)
        print(f"page faults of dd: {events['page-faults']['value']}, by perf {row.split(';')[0]}")


if __name__ == "__main__":
    main()
