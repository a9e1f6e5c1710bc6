"""How near `rubato model` comes to measured times, and how long it takes itself."""

import argparse
import json
import time
from pathlib import Path

from tools import execute, scratch
from workloads import RUBATO

ROOT = Path(__file__).resolve().parents[1]
MODELLED = ROOT / "tests" / "programs" / "modelled"
ARRAYS = {"copy": 2, "scale": 2, "add": 3, "triad": 3, "daxpy": 2, "dot": 2}
SIZES = {"L1": 24 << 10, "L2": 384 << 10, "L3": 8 << 20, "memory": 256 << 20}


def accuracy(folder: Path, compiler: list[str], machine: str) -> None:
    source = ROOT / "benchmarks" / "programs" / "streams.c"
    execute([*compiler, "-g", "-o", "streams", str(source), "-lm"], folder)
    print(f"predicted / measured time, {' '.join(compiler)}\n")
    print("| kernel |", " | ".join(SIZES), "|\n|---|---|---|---|---|")
    for kernel, arrays in ARRAYS.items():
        ratios = []
        for size in SIZES.values():
            n = size // 8 // arrays
            words = ["streams", "-f", kernel, "--set", f"n={n}", "-m", machine, "--json"]
            answer = json.loads(execute([RUBATO, "model", *words], folder))
            measured_s = float(execute(["./streams", kernel, str(n)], folder))
            ratios.append(f"{answer['prediction']['time_s'] / measured_s:.2f}")
        print(f"| {kernel} |", " | ".join(ratios), "|", flush=True)


def least_ms(command: list[str], folder: Path) -> str:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        execute(command, folder)
        times.append(time.perf_counter() - start)
    return f"{min(times) * 1e3:.0f}"


def speed(folder: Path, compiler: list[str]) -> None:
    sources = [str(path) for path in (MODELLED / "kernels.c", *MODELLED.glob("cg/*.c"))]
    execute([*compiler, "-g", "-shared", "-fPIC", "-o", "kernels.so", *sources], folder)
    print(
        "\nms beyond the compile\n\n| function | n = 10 | n = 1000 | n = 10^9 |\n|---|---|---|---|"
    )
    for function in "stream", "dgemm", "stencil", "solves", "conditions", "tiled", "solve":
        name = "row_length=27,iterations=100,matrix.rows" if function == "solve" else "n"
        command = [RUBATO, "model", "kernels.so", "-f", function, "--set"]
        times = [least_ms([*command, f"{name}={n}"], folder) for n in (10, 1000, 10**9)]
        print(f"| {function} |", " | ".join(times), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="gcc -O3 -mavx2 -mfma", help="with its flags")
    parser.add_argument("--machine", type=Path, help="a machine file; else one is measured")
    options = parser.parse_args()
    with scratch() as folder:
        machine = str(options.machine.resolve()) if options.machine else "node.toml"
        if not options.machine:
            execute([RUBATO, "bench", "--machine", machine], folder)
        accuracy(folder, options.compiler.split(), machine)
        speed(folder, options.compiler.split())


if __name__ == "__main__":
    main()
