"""Times `rubato export` and `rubato import`, beside OTF2's own tools on the same trace."""

import argparse
import os
import shutil
import subprocess
import time
from pathlib import Path

from tools import RECORDING, execute, scratch
from workloads import ENVIRONMENT, ROOT, RUBATO, installed, launcher

FORMATS = ["otf2", "perfetto", "paraver", "vapro"]


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def measure(name: str, command: list[str], output: Path, calls: int, repeats: int) -> None:
    """Prints the best of some runs. The last one's output stays."""
    times_s, cpu_s, memory = [], [], 0
    for _ in range(repeats):
        remove(output)
        start = time.monotonic()
        with subprocess.Popen(
            command, cwd=output.parent, env=ENVIRONMENT, stdout=subprocess.DEVNULL
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{name} failed")
        times_s.append(time.monotonic() - start)
        cpu_s.append(usage.ru_utime + usage.ru_stime)
        memory = max(memory, usage.ru_maxrss * 1024)
    written = f"{size_of(output) / calls:6.1f}" if output.exists() else ""
    print(f"{name:22}{min(times_s):8.2f} s{min(cpu_s):8.2f} s{memory / 1e6:8.0f} MB   {written}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=FORMATS, help=", ".join(FORMATS))
    parser.add_argument("--calls", type=int, default=6_000_000, help="of two ranks together")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-dump", action="store_true", help="leave out otf2-print's slow text")
    options = parser.parse_args()
    with scratch() as folder:
        source = ROOT / "benchmarks" / "programs" / "exchanges.c"
        execute([installed("mpicc.openmpi"), "-O2", "-g", str(source), "-o", "program"], folder)
        job = [*launcher(), "./program", str(options.calls // 6)]
        execute([RUBATO, "run", "--trace", "-o", RECORDING, "--", *job], folder)
        print(f"{'':22}{'time':>10}{'CPU':>10}{'memory':>11}   bytes a call")

        def row(name: str, command: list[str], output: str) -> None:
            measure(name, command, folder / output, options.calls, options.repeats)

        for form in options.formats:
            row(f"export to {form}", [RUBATO, "export", RECORDING, "--to", form, "-oout"], "out")
            if form == "otf2":
                anchor, printer = "out/traces.otf2", installed("otf2-print")
                row("import", [RUBATO, "import", anchor, "-o", "imported"], "imported")
                row("otf2-print --silent", [printer, "--silent", anchor], "nothing")
                if not options.no_dump:
                    row("otf2-print", [printer, anchor], "nothing")


if __name__ == "__main__":
    main()
