"""How long `rubato topology`, `pin` and `mpirun` take to start, beside LIKWID's tools."""

import argparse
import statistics
import subprocess
import time

from paired import interleave
from workloads import ENVIRONMENT, RUBATO, installed

LARGE = "package:2 numa:4 l3:4 l2:8 l1:1 core:1 pu:2"  # 512 CPUs


def commands() -> dict[str, list[str]]:
    return {
        "true": ["true"],
        "rubato pin": [RUBATO, "pin", "-c", "N:0-1", "--", "true"],
        "likwid-pin": [installed("likwid-pin"), "-q", "-c", "N:0-1", "true"],
        "rubato topology": [RUBATO, "topology"],
        "likwid-topology": [installed("likwid-topology")],
        "rubato topology, 512 CPUs": [RUBATO, "topology", "--input", LARGE],
        "mpirun": [installed("mpirun.openmpi"), "-np", "2", "true"],
        "rubato mpirun": [RUBATO, "mpirun", "--mpi", "openmpi", "-np", "2", "--", "true"],
    }


def time_ms(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=ENVIRONMENT, check=True, capture_output=True)
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=15)
    repetitions = parser.parse_args().repetitions
    subjects = commands()
    results = interleave(list(subjects), repetitions, lambda name: time_ms(subjects[name]))
    print(f"{'ms':26} {'median':>8} {'slowest':>8}")
    for name, times in results.items():
        print(f"{name:26} {statistics.median(times):8.1f} {max(times):8.1f}")


if __name__ == "__main__":
    main()
