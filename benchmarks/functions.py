"""What a probe costs beside `uftrace record -P`, and how soon `rubato ctl` takes effect."""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from paired import added, interleave
from tools import BARE, RECORDING, Tool, execute, scratch
from workloads import ENVIRONMENT, ROOT, RUBATO, installed


def probing(name: str, *options: str) -> Tool:
    return Tool(name, before_rank=(RUBATO, "run", "-o", RECORDING, *options, "--"))


def compile_in(folder: Path, source: Path) -> str:
    program = str(folder / source.stem)
    execute(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", str(source), "-o", program], folder)
    return program


def time_calls(folder: Path, repetitions: int) -> None:
    program = compile_in(folder, ROOT / "benchmarks/programs/twins.c")
    uftrace = (installed("uftrace"), "record", "--no-libcall", "--no-event", "-P", "chosen")
    tools = [
        probing("Rubato", "--function", "chosen"),
        probing("Rubato --trace", "--function", "chosen", "--trace"),
        Tool("uftrace", before_rank=uftrace),
    ]

    def trial(tool: Tool) -> tuple[float, float]:
        # In memory, so that no tool waits for a disk.
        with tempfile.TemporaryDirectory(dir="/dev/shm") as place:
            figures = execute(tool.command([], [program]), Path(place)).split()
        return float(figures[1]), float(figures[2])

    results = interleave([BARE, *tools], repetitions, trial)
    print(f"{'added per call, ns':20} {'probed':>14} {'unselected':>14}")
    for tool in tools:
        chosen, other = (
            added([each[i] for each in results[tool]], [each[i] for each in results[BARE]])
            for i in (0, 1)
        )
        print(f"{tool.name:20} {f'{chosen:.1f}':>14} {f'{other:.2f}':>14}")


def time_ctl(folder: Path, repetitions: int) -> None:
    program = compile_in(folder, ROOT / "tests/programs/zones/busy.c")
    command = probing("Rubato").command([], [program])
    delays_s = []
    with subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as job:
        assert job.stdout
        try:
            time.sleep(1)
            for verb in ("add", "remove") * repetitions:
                time.sleep(random.uniform(0.1, 0.6))
                start_s = time.time()
                execute([RUBATO, "ctl", "--wait=0", RECORDING, verb, "f_frame"], folder)
                delays_s.append(float(job.stdout.readline().split()[1]) - start_s)
        finally:
            (folder / "stop").touch()
    print(
        f"\nfrom the start of `rubato ctl` until the code had changed, {len(delays_s)} times: "
        f"median {statistics.median(delays_s):.2f} s, longest {max(delays_s):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=10)
    repetitions = parser.parse_args().repetitions
    with scratch() as folder:
        time_calls(folder, repetitions)
        time_ctl(folder, repetitions)


if __name__ == "__main__":
    main()
