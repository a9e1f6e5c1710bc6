"""Times `rubato run --event`, and `plot` and `report` on a million samples."""

import argparse
import importlib.util
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paired import added, estimate, interleave
from workloads import BUILD, ENVIRONMENT, ROOT, RUBATO, installed, launcher

# What PaRSEC's script does once it has loaded its trace: two scatter plots of all samples, as PNG.
MATPLOTLIB = """
import matplotlib; matplotlib.use("Agg")
import matplotlib.pyplot as plt, numpy
for name in "all", "one":
    plt.figure(figsize=(12, 9), dpi=80)
    plt.scatter(numpy.arange(10**6), numpy.arange(10**6), label=name)
    plt.legend(loc="upper left")
    plt.savefig(name + ".png")
"""
NUMBERS = itertools.count()


def output_of(*words: str | Path) -> str:
    return subprocess.check_output(words, env=ENVIRONMENT, stderr=subprocess.DEVNULL, text=True)


def compiled(compiler: str, name: str) -> str:
    output_of(installed(compiler), "-O2", ROOT / f"benchmarks/programs/{name}.c", "-o", name)
    return f"./{name}"


def recorded(event: str, *command: str) -> tuple[float, str]:
    """The first figure that the command prints, and its recording."""
    directory = f"{next(NUMBERS)}.rubato"
    option = [f"--event={event}"] if event else []
    figures = output_of(RUBATO, "run", "-o", directory, *option, "--", *command)
    return float(figures.split()[1]), directory


def sampled(directory: str) -> tuple[int, int]:
    event = json.loads(output_of(RUBATO, "report", "--json", directory))["samples"][0]
    return event["count"], event["lost"]


def time_tasks(repeats: int) -> dict[str, str]:
    """Returns a recording of a million calls for each event."""
    command = [*launcher(1), compiled("mpicc.openmpi", "polls")]
    events = ["", "F1:page-faults", "F1:alignment-faults", "F100:page-faults"]
    runs = interleave(events, repeats, lambda event: recorded(event, *command))
    times = {event: [time_ns for time_ns, _ in runs[event]] for event in events}
    for event in events[1:]:
        print(f"{event:22} adds {added(times[event], times['']):.0f} ns to an MPI call")
    return {event: runs[event][0][1] for event in events}


def time_periods(repeats: int) -> None:
    """On one CPU, which the helper then shares with the program, as it does with a bound rank."""
    command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), compiled("cc", "arithmetic")]
    events = ["", "F10ms:page-faults", "F1ms:page-faults", "F100us:page-faults"]
    runs = interleave(events, repeats, lambda event: recorded(event, *command))
    for event in events[1:]:
        slower = [100 * (run[0] / base[0] - 1) for run, base in zip(runs[event], runs[""])]
        taken, lost = map(sum, zip(*(sampled(directory) for _, directory in runs[event])))
        print(f"{event:22} adds {estimate(slower):.1f}%, and misses {lost / (taken + lost):.1%}")


def time_command(name: str, repeats: int, *words: str) -> None:
    times = []
    for _ in range(repeats):
        start = time.monotonic()
        output_of(*words)
        times.append(time.monotonic() - start)
    print(f"{name:22} {statistics.median(times):.3f} s (slowest {max(times):.3f} s)")


def time_reading(plain: str, large: str, repeats: int) -> None:
    size = sum(file.stat().st_size for file in Path(large).iterdir())
    print(f"{sampled(large)[0]:,} samples in {size / 1e6:.1f} MB")
    time_command("plot", repeats, RUBATO, "plot", large)
    time_command("plot --format png", repeats, RUBATO, "plot", large, "--format=png")
    if importlib.util.find_spec("matplotlib"):
        time_command("matplotlib, PNG", 1, sys.executable, "-c", MATPLOTLIB)
    for name, directory in ("without samples", plain), ("with", large):
        time_command(f"report {name}", repeats, RUBATO, "report", directory)
        time_command("  --html", repeats, RUBATO, "report", directory, "--html=page.html")
        print(f"  {'page':20} {os.path.getsize('page.html') / 1e3:.0f} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        os.chdir(folder)
        recordings = time_tasks(repeats)
        time_periods(repeats)
        time_reading(recordings[""], recordings["F1:page-faults"], repeats)


if __name__ == "__main__":
    main()
