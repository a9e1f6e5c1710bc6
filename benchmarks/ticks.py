"""The CPU time of the recorder's helper threads, which is what its ticks cost."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HELPER_NAME = "rubato"
# A thread's time goes with it, so the last interval of a run is not seen.
INTERVAL_S = 0.05


def threads_below(pid: int) -> Iterator[Path]:
    """The folder in /proc of each thread of a process and of its descendants."""
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            yield thread
            for child in (thread / "children").read_text().split():
                yield from threads_below(int(child))


def helper_time_s(job: Callable[[], object]) -> float | None:
    """Calls `job`, and sums over the processes that it starts. None if no helper was seen."""
    spent_ns: dict[Path, int] = {}
    with ThreadPoolExecutor() as pool:
        running = pool.submit(job)
        while not running.done():
            for thread in threads_below(os.getpid()):
                is_main = thread.name == thread.parents[1].name
                with contextlib.suppress(OSError):
                    if not is_main and (thread / "comm").read_text().strip() == HELPER_NAME:
                        spent_ns[thread] = int((thread / "schedstat").read_text().split()[0])
            time.sleep(INTERVAL_S)
        running.result()
    return sum(spent_ns.values()) / 1e9 if spent_ns else None
