"""Compares each kernel of `rubato bench` with likwid-bench's best variant of it."""

import argparse
import json
import re
import statistics
import time
from dataclasses import dataclass

from tools import Failure, execute
from workloads import BUILD, RUBATO, installed

KERNELS = "load store copy update sum ddot daxpy stream triad peakflops".split()
# For each thread in the caches, and for all threads in memory.
LEVELS = {"L1": 16_384, "L2": 262_144, "memory": 1_000_000_000}
# likwid-bench is told how many passes to make, so that trying all its variants takes minutes.
SCREENING_S, COMPARING_S = 0.05, 0.2
FINALISTS = 2


@dataclass(frozen=True)
class Case:
    kernel: str
    precision: str
    level: str
    threads: int

    @property
    def group(self) -> str:
        size = LEVELS[self.level] * (1 if self.level == "memory" else self.threads)
        return f"N:{size}B:{self.threads}"


@dataclass(frozen=True)
class Result:
    best: float
    median: float
    pass_s: float
    wall_s: float


def ours(case: Case) -> Result:
    command = [RUBATO, "bench", "-t", case.kernel, "--precision", case.precision, "--json"]
    start = time.monotonic()
    result = json.loads(execute([*command, "-w", case.group], BUILD))
    wall_s = time.monotonic() - start
    best = result["flops_per_s" if case.kernel == "peakflops" else "bytes_per_s"]
    median = best * result["median_bytes_per_s"] / result["bytes_per_s"]
    return Result(best, median, result["time_s"] / result["passes"], wall_s)


def theirs(case: Case, variant: str, passes: int) -> float:
    """0 for a variant that this processor cannot run."""
    command = [installed("likwid-bench"), "-t", variant, "-W", case.group, "-i", str(passes)]
    try:
        output = execute(command, BUILD)
    except Failure:
        return 0
    unit = "MFlops/s" if case.kernel == "peakflops" else "MByte/s"
    return float(re.findall(rf"^{unit}:\s*(\S+)", output, re.MULTILINE)[0]) * 1e6


def variants(case: Case, only: str) -> list[str]:
    """LIKWID's load, store and copy have no single precision, and move the same bytes anyway."""
    listed = execute([installed("likwid-bench"), "-a"], BUILD)
    names = re.findall(rf"^{case.kernel}(?:_\w+)?\b", listed, re.MULTILINE)
    single = [name for name in names if "_sp" in name]
    names = single if case.precision == "single" and single else list(set(names) - set(single))
    # Non-temporal stores are many times slower on data that a cache could hold.
    useful = [name for name in names if case.level == "memory" or "_mem" not in name]
    return sorted(name for name in useful if re.search(only, name))


def compare(case: Case, only: str, repetitions: int) -> str:
    pass_s = ours(case).pass_s
    screening, comparing = (max(2, round(time_s / pass_s)) for time_s in (SCREENING_S, COMPARING_S))
    screened = sorted(variants(case, only), key=lambda name: theirs(case, name, screening))
    results, rivals = [], []
    for _ in range(repetitions):
        results.append(ours(case))
        rivals += [(theirs(case, name, comparing), name) for name in screened[-FINALISTS:]]
    # Other work on the machine only ever lowers a rate, so each side keeps its best run.
    best, median = max(result.best for result in results), max(result.median for result in results)
    wall_s = statistics.median(result.wall_s for result in results)
    peer, rival = max(rivals)
    return (
        f"{case.kernel:10}{case.level:7}{case.threads:7}{best / 1e9:8.1f}{median / 1e9:8.1f}"
        f"{peer / 1e9:8.1f}{median / peer:7.2f}{wall_s:8.2f}  {rival}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=KERNELS)
    parser.add_argument("--levels", nargs="+", choices=list(LEVELS), default=list(LEVELS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    parser.add_argument("--variants", default="", help="a pattern for those of LIKWID to try")
    parser.add_argument("-r", "--repetitions", type=int, default=3)
    options = parser.parse_args()
    print("GB/s, or Gflop/s for peakflops. The ratio is of Rubato's median round to LIKWID's mean.")
    print(f"{'':17}threads    best  median  LIKWID  ratio  wall s  LIKWID's best variant")
    for kernel in options.kernels:
        for level in options.levels:
            for threads in options.threads:
                case = Case(kernel, options.precision, level, threads)
                print(compare(case, options.variants, options.repetitions), flush=True)


if __name__ == "__main__":
    main()
