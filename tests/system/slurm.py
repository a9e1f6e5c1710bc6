"""A real one-node Slurm, in namespaces of its own, so that it meets no other Slurm or network.

    def test_tasks_are_numbered(slurm, mpi):
        run(slurm.srun(2, "hostname"))
        run(slurm.srun(2, "./app", mpi=mpi))
        run(slurm.inside("sbatch", "--wait", "job.sh"))
"""

import contextlib
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import TIMEOUT_S, require, run, started

NODE = "node1"
PROTOCOLS = {"openmpi": "pmix", "mpich": "pmi2"}

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={node}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={node} NodeAddr=127.0.0.1 {hardware}
PartitionName=all Nodes={node} Default=YES OverSubscribe=FORCE
"""

# Slurm resolves no name on a host whose only address is 127.0.0.1, so the interface gets another.
DAEMONS = f"""\
set -e
hostname {NODE}
echo 127.0.0.1 localhost {NODE} > hosts
mount --bind hosts /etc/hosts
ip link set lo up
ip address add 192.0.2.1/32 dev lo
mungekey --create --keyfile="$PWD/munge.key"
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \\
    --pid-file="$PWD/munge.pid" --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
slurmctld -D &
until scontrol ping > /dev/null; do sleep 0.1; done
slurmd -D &
until [ "$(sinfo --noheader --format=%t)" = idle ]; do sleep 0.1; done
touch ready
wait
"""

NAMESPACES = ["--net", "--uts", "--mount", "--pid"]


@dataclass(frozen=True)
class Slurm:
    """The running cluster. Its methods give command lines."""

    pid: int
    configuration: Path

    def inside(self, *command):
        """Any command on the cluster's node, in the caller's working directory."""
        enter = ["nsenter", "--target", self.pid, *NAMESPACES, "--wd=."]
        return [*enter, "env", f"SLURM_CONF={self.configuration}", *command]

    def srun(self, tasks, *command, mpi=None):
        """`command` may begin with srun's options. Without `mpi`, no MPI can start in the tasks."""
        protocol = [f"--mpi={PROTOCOLS[mpi.name]}"] if mpi else []
        crowded = ["--overcommit"] if tasks > os.cpu_count() else []
        return self.inside("srun", "--quiet", "-n", tasks, *protocol, *crowded, *command)


def hardware():
    words = run(["slurmd", "-C"]).stdout.splitlines()[0].split()
    return " ".join(word for word in words if not word.startswith("NodeName="))


@contextlib.contextmanager
def cluster():
    """Gives a Slurm. Its daemons and jobs end with their namespace of processes."""
    for program in "slurmctld", "slurmd", "srun", "munged", "ip", "nsenter", "pgrep":
        require(program)
    unshare = ["unshare", *NAMESPACES, "--mount-proc", "--kill-child"]
    if os.geteuid() != 0:
        pytest.skip("Slurm's daemons need root")
    if (refusal := run([*unshare, "true"], status=None)).returncode != 0:
        pytest.skip(f"Slurm needs namespaces of its own: {refusal.stderr.strip()}")

    # Not under pytest's directory, whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile("w+") as log:
        folder = Path(name)
        folder.chmod(0o755)
        configuration = folder / "slurm.conf"
        configuration.write_text(
            CONFIGURATION.format(node=NODE, folder=folder, hardware=hardware())
        )
        options = {"cwd": folder, "stdout": log, "stderr": subprocess.STDOUT}
        command = [*unshare, "sh", "-c", DAEMONS]
        with started(command, {"SLURM_CONF": configuration}, **options) as parent:
            deadline = time.monotonic() + TIMEOUT_S
            while not (folder / "ready").exists():
                if parent.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    pytest.fail(f"Slurm did not start:\n{log.read()}")
                time.sleep(0.05)
            try:
                yield Slurm(int(run(["pgrep", "-P", parent.pid]).stdout), configuration)
            finally:
                parent.kill()
