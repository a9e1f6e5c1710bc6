"""Tunes an OpenMP program, and times `run --tuned` beside each single number of threads."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RUBATO = Path(os.environ.get("BUILD_DIR", ROOT / "build")).resolve() / "bin" / "rubato"
ROUNDS = 9


def output(*command: object, **variables: str) -> str:
    """Runs a command with its threads bound, as they would be on a cluster."""
    environment = os.environ | {"OMP_PROC_BIND": "true"} | variables
    words = [str(word) for word in command]
    return subprocess.run(words, env=environment, check=True, capture_output=True, text=True).stdout


def main() -> None:
    """Prints each region's best setting, and the median and range of each way to run."""
    source = ROOT / "benchmarks/programs/histogram.c"
    output("cc", "-O2", "-g", "-fopenmp", source, "-o", "histogram", "-lm")
    program = ["--", "./histogram", 40]
    start = time.monotonic()
    tuning = json.loads(output(RUBATO, "tune", "--json", *program))
    print(f"{tuning['message']} Tuning took {time.monotonic() - start:.1f} s.")
    for region in tuning["regions"]:
        print(f"  {region['label']}: {region['setting']['text']}")
    cpus = len(os.sched_getaffinity(0))
    ways: dict[str, tuple[list[str], int]] = {"--tuned": (["--tuned", tuning["file"]], cpus)}
    ways |= {f"{threads} threads": ([], threads) for threads in sorted({1, cpus // 2 or 1, cpus})}
    times: dict[str, list[float]] = {way: [] for way in ways}
    for number in range(ROUNDS):
        for way, (options, threads) in ways.items():
            name = f"{way.strip('-')} {number}"
            output(RUBATO, "run", "-o", name, *options, *program, OMP_NUM_THREADS=str(threads))
            times[way].append(json.loads(output(RUBATO, "report", "--json", name))["run"]["wall_s"])
    for way, each in times.items():
        print(f"{way:>12}  {statistics.median(each):.3f} s  ({min(each):.3f} to {max(each):.3f})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
