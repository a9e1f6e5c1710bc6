"""Launches across the hosts node2 and node3."""

import pytest

from harness import PROGRAMS, run

REMOTE_SHELL = PROGRAMS / "remote_shell.sh"
HOSTS = "127.0.0.2,127.0.0.3"

# Two hosts that are both this one, talking over the loopback interface.
ACROSS_HOSTS = {
    "openmpi": ["--host", HOSTS, "--bind-to", "none", "--mca", "plm_rsh_agent", REMOTE_SHELL]
    + ["--mca", "oob_tcp_if_include", "lo", "--mca", "btl_tcp_if_include", "lo"]
    + ["--mca", "btl", "self,tcp", "--mca", "rtc", "^hwloc"],
    "mpich": ["-hosts", HOSTS, "-localhost", "127.0.0.1"]
    + ["-launcher", "ssh", "-launcher-exec", REMOTE_SHELL]
    # An ordinary user's hosts are user namespaces, which cannot open each other's /proc/PID/fd.
    + ["-genv", "UCX_POSIX_USE_PROC_LINK", "n"],
}


def across_hosts(mpi, *command):
    if run([REMOTE_SHELL, "127.0.0.2", "true"], status=None).returncode != 0:
        pytest.skip("this machine does not allow `unshare --uts --mount`")
    return mpi.launch(2, *ACROSS_HOSTS[mpi.name], *command)
