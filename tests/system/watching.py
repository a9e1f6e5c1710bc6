"""Looks at running processes from outside, through /proc and their recordings."""

import contextlib
import json
import os
import time
from pathlib import Path

import pytest

from harness import TIMEOUT_S, rubato


def state_of(pid):
    """The kernel's letter: T is stopped, Z has ended. One that is gone is Z too."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def so_far(directory):
    """The report of a recording that may not exist yet."""
    result = rubato("report", directory, "--json", status=None)
    return json.loads(result.stdout) if result.returncode == 0 else {"unfinished": [], "calls": []}


def cpu_times():
    """The seconds of CPU time of every process but this one, by pid."""
    times = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            times[int(folder.name)] = sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")
    del times[os.getpid()]
    return times


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail(f"still not so after {TIMEOUT_S} s")
        time.sleep(0.005)
