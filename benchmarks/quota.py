"""A cgroup CPU quota on one process, which takes root. For the accuracy benchmark and tests."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

PERIOD_US = 100_000
VERSION_1 = Path("/sys/fs/cgroup/cpu")
VERSION_2 = Path("/sys/fs/cgroup")


def hierarchy() -> Path | None:
    """Where this user can make a group with a CPU quota, if anywhere."""
    controls = VERSION_2 / "cgroup.subtree_control"
    if (VERSION_1 / "cpu.cfs_quota_us").exists():
        return VERSION_1 if os.access(VERSION_1, os.W_OK) else None
    if controls.exists() and "cpu" in controls.read_text().split():
        return VERSION_2 if os.access(VERSION_2, os.W_OK) else None
    return None


@contextlib.contextmanager
def limited(pid: int, cpus: float) -> Iterator[None]:
    """Holds a process to `cpus` CPUs' worth of time."""
    root = hierarchy()
    if root is None:
        raise PermissionError("no CPU controller of cgroups is writable")
    group = root / f"rubato-quota-{pid}"
    limit = group / ("cpu.cfs_quota_us" if root == VERSION_1 else "cpu.max")
    group.mkdir()
    try:
        limit.write_text(str(int(cpus * PERIOD_US)))
        (group / "cgroup.procs").write_text(str(pid))
        yield
    finally:
        for member in (group / "cgroup.procs").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                (root / "cgroup.procs").write_text(member)
        group.rmdir()
