"""Measures what recording costs, beside other tools. Each ± is a 95% interval of paired runs."""

import argparse
import functools
import json
import os
import platform
import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import workloads
from paired import added, estimate, interleave
from ticks import helper_time_s
from tools import AROUND_LAUNCHER, AROUND_RANK, BARE, RECORDING, TRACING, Failure, Tool
from tools import execute, eztrace, preloaded, scratch
from workloads import BUILD, RANKS, ROOT, RUBATO, installed, launcher

Figures = list[float]
Workload = Callable[[Path], list[str]]


@dataclass(frozen=True)
class Loop:
    title: str
    program: str
    eztrace_module: str
    threads: int = 1


LOOPS = {
    "messages": Loop("self-messages (Irecv, Send, Wait)", "messages", "openmpi"),
    "polls": Loop("polls (Iprobe)", "polls", "openmpi"),
    "writes": Loop("1-byte writes to a file", "writes", "posixio"),
    # Waking a second thread can vary between runs by more than a tap costs.
    "regions1": Loop("empty OpenMP regions of 1 thread", "regions", "openmp"),
    "regions2": Loop("empty OpenMP regions of 2 threads", "regions", "openmp", threads=2),
}
POLL = re.compile(r"MPI_(Test|Iprobe|Improbe)")


@dataclass(frozen=True)
class Plan:
    repetitions: int
    peers: tuple[Tool, ...]
    with_eztrace: bool

    def compare(
        self, trial: Callable[[Tool], Figures], rubato: Tool, module: str = "openmpi"
    ) -> dict[Tool, list[Figures]]:
        """For each tool, the samples of each figure. A peer that fails is named and left out."""
        failed: set[Tool] = set()

        def attempt(tool: Tool) -> Figures:
            try:
                return [] if tool in failed else trial(tool)
            except Failure as failure:
                if tool in (BARE, rubato, TRACING):
                    raise
                failed.add(tool)
                row(tool.name, f"unavailable: {str(failure).splitlines()[0]}")
                return []

        tools = [BARE, rubato, TRACING, *[eztrace(module)] * self.with_eztrace, *self.peers]
        results = interleave(tools, self.repetitions, attempt)
        kept = (tool for tool in tools if tool not in failed)
        return {tool: [list(figure) for figure in zip(*results[tool])] for tool in kept}


def row(label: str, text: str) -> None:
    print(f"  {label:<16}{text}", flush=True)


@functools.cache
def program(name: str) -> str:
    """Builds one of the programs beside this file."""
    binary = BUILD / "benchmarks" / name
    binary.parent.mkdir(exist_ok=True)
    source = ROOT / "benchmarks" / "programs" / f"{name}.c"
    # EZTrace aborts in a program that links MPI and does not start it.
    flags = ["-O2", "-g", "-fopenmp", "-Wl,--as-needed"]
    execute([installed("mpicc.openmpi"), *flags, str(source), "-o", str(binary)], ROOT)
    return str(binary)


def figures_of(command: list[str]) -> Figures:
    """Tools print too, so the programs mark their line."""
    with scratch() as folder:
        found = re.search(r"^figures (.*)", execute(command, folder), re.MULTILINE)
    if not found:
        raise Failure(f"{command[-1]} printed no figures")
    return [float(word) for word in found[1].split()]


@functools.cache
def cost_per_call_ns(plan: Plan, name: str) -> float:
    """Prints the table of one loop, and returns the upper end of what Rubato adds to a call."""
    loop = LOOPS[name]
    print(f"\nNanoseconds per call: {loop.title}")
    threads = ["env", "OMP_PROC_BIND=true", f"OMP_NUM_THREADS={loop.threads}"]
    start = launcher(1) if loop.eztrace_module == "openmpi" else threads

    def trial(tool: Tool) -> Figures:
        call, control, clock = figures_of(tool.command(start, [program(loop.program)]))
        return [call, call - control, clock]

    results = plan.compare(trial, AROUND_LAUNCHER, loop.eztrace_module)
    calls, baseline, clocks = results.pop(BARE)
    row("clock_gettime", f"{estimate(clocks):.1f}")
    row(BARE.name, f"{estimate(calls):.1f}")
    costs = {tool: added(samples, baseline) for tool, (_, samples, _) in results.items()}
    for tool, cost in costs.items():
        row(tool.name, f"{cost:+.1f}  ({cost.mean / statistics.fmean(clocks):.2f} clock_gettime)")
    return max(0, costs[AROUND_LAUNCHER].mean + (costs[AROUND_LAUNCHER].margin or 0))


def measure_startup(plan: Plan) -> None:
    print("\nOne rank: from exec to the end of its first collective, and peak resident memory")
    startup = program("startup")
    results = plan.compare(
        lambda tool: figures_of(tool.command([*launcher(1), startup], [startup])), AROUND_RANK
    )
    times, peaks = results.pop(BARE)
    row(BARE.name, f"{estimate(times):.1f} ms   {estimate(peaks):.2f} MB")
    for tool, (its_times, its_peaks) in results.items():
        row(tool.name, f"{added(its_times, times):+.1f} ms   {added(its_peaks, peaks):+.2f} MB")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def measure_overhead(plan: Plan, title: str, workload: Workload) -> None:
    poll_ns, call_ns = cost_per_call_ns(plan, "polls"), cost_per_call_ns(plan, "messages")
    print(f"\n{title} on {RANKS} ranks: the whole command's time, and the files that it leaves")

    def trial(tool: Tool) -> Figures:
        with scratch() as folder:
            command = tool.command(launcher(), workload(folder))
            start = time.perf_counter()
            execute(command, folder)
            return [time.perf_counter() - start, size_of(folder)]

    results = plan.compare(trial, AROUND_LAUNCHER)
    bare_times, bare_sizes = results.pop(BARE)
    row(BARE.name, f"{estimate(bare_times):.2f} s")
    for tool, (times, sizes) in results.items():
        overhead = estimate([100 * (its / bare - 1) for its, bare in zip(times, bare_times)])
        rate = added(sizes, bare_sizes).mean / statistics.fmean(times) / RANKS
        row(tool.name, f"{overhead:+.2f} %   {rate:,.0f} bytes a second per rank")
    row("Rubato's bound", bound(workload, poll_ns, call_ns))
    row("trace's size", trace_size(workload))


def trace_size(workload: Workload) -> str:
    with scratch() as folder:
        execute(TRACING.command(launcher(), workload(folder)), folder)
        trace = json.loads(execute([RUBATO, "report", RECORDING, "--json"], folder))["trace"]
        size = sum(path.stat().st_size for path in (folder / RECORDING).glob("*.trace"))
    return (
        f"{size / trace['events']:.2f} bytes a call, for {trace['events']:,} calls and"
        f" {trace['messages']:,} messages ({trace['unmatched']:,} unmatched)"
    )


def bound(workload: Workload, poll_ns: float, call_ns: float) -> str:
    """Overhead from its parts, for machines too noisy to show it whole. Takes one more run."""
    with scratch() as folder:
        command = AROUND_LAUNCHER.command(launcher(), workload(folder))
        ticks_s = helper_time_s(lambda: execute(command, folder))
        report = json.loads(execute([RUBATO, "report", RECORDING, "--json"], folder))
    if ticks_s is None:
        return "unavailable: /proc shows no helper thread"
    calls = sum(call["count"] for call in report["calls"])
    polls = sum(call["count"] for call in report["calls"] if POLL.match(call["function"]))
    calls_s = (polls * poll_ns + (calls - polls) * call_ns) / 1e9
    percent = 100 / (RANKS * report["run"]["wall_s"])
    return (
        f"{(calls_s + ticks_s) * percent:.3f} % = {calls_s * percent:.3f} % for {calls:,} calls"
        f" ({polls:,} of them polls) + {ticks_s * percent:.3f} % for ticks"
    )


def peer(text: str) -> Tool:
    name, _, library = text.partition("=")
    if not name or not Path(library).is_file():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=LIBRARY with an existing library")
    return preloaded(name, Path(library).resolve())


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    sections = [*LOOPS, "startup", "lammps", "hpcc"]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(sections)} (default: all)")
    add("-r", "--repetitions", type=positive, default=10, help="runs per tool (default: 10)")
    add("--peer", type=peer, action="append", default=[], metavar="NAME=LIBRARY",
        help="another tool to preload, built for Open MPI")  # fmt: skip
    add("--no-eztrace", action="store_true", help="leave EZTrace out")
    add("--steps", type=positive, default=2000, help="of LAMMPS (default: 2000)")
    add("--order", type=positive, default=2000, help="of HPCC's matrix (default: 2000)")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no section is called {min(unknown)}; choose from {', '.join(sections)}")
    options.sections = options.sections or sections
    return options


def main() -> None:
    options = parse_options()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs")
    print(f"Each ± is a 95% interval over {options.repetitions} paired runs.")
    with_eztrace = not options.no_eztrace
    if with_eztrace and not shutil.which("eztrace"):
        print("EZTrace is left out, because it is not installed.")
        with_eztrace = False
    plan = Plan(options.repetitions, tuple(options.peer), with_eztrace)
    applications = {
        "lammps": functools.partial(workloads.lammps, steps=options.steps),
        "hpcc": functools.partial(workloads.hpcc, order=options.order),
    }
    for section in options.sections:
        if section in LOOPS:
            cost_per_call_ns(plan, section)
        elif section in applications:
            measure_overhead(plan, section.upper(), applications[section])
        else:
            measure_startup(plan)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
