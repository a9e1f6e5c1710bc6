"""A site preloads the recorder into every job, and its users have no privileges."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from guest import count_of
from harness import BUILD, TIMEOUT_S, require, run, started

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}

# What scripts are full of: short serial commands, and one that is long but idle.
CHORES = "for i in 1 2 3; do ls / | sort | wc -l; done >/dev/null; sleep 0.2"


class Site:
    """An install and a store that all users can reach, set up as docs/recording.md says."""

    def __init__(self, root):
        self.root, self.store, self.home = root, root / "store", root / "home"
        root.chmod(0o755)
        run([require("cmake"), "--install", BUILD, "--prefix", root])
        run(["install", "-d", "-m", "1777", self.store, self.home])

    def job(self, script, **variables):
        """The keywords with which `run` or `started` runs a job's script."""
        site = {"LD_PRELOAD": self.root / "lib/librubato.so", "RUBATO_STORE": self.store}
        env = site | {"USER": "ada", "HOME": self.home, "TMPDIR": self.home} | variables
        return {"command": ["bash", "-ec", script], "env": env, "cwd": self.home} | NOBODY

    def add(self, program):
        return shutil.copy(program, self.root)

    def reports(self, job):
        command = [self.root / "bin/rubato", "report", "--json"]
        found = self.store.glob(f"ada/{job}-*.rubato")
        return [json.loads(run([*command, each], cwd="/", **NOBODY).stdout) for each in found]


@pytest.fixture
def site():
    with tempfile.TemporaryDirectory() as root:
        yield Site(Path(root))


def line(words):
    return shlex.join(map(str, words))


@pytest.mark.parametrize(
    "variables, job",
    [
        ({"SLURM_JOB_ID": 41}, "41"),
        ({"SLURM_JOB_ID": 48, "SLURM_ARRAY_JOB_ID": 41, "SLURM_ARRAY_TASK_ID": 7}, "41_7"),
        ({"PBS_JOBID": "41.server"}, "41.server"),
        ({"LSB_JOBID": 41, "LSB_JOBINDEX": 0}, "41"),
    ],
    ids=["slurm", "array", "pbs", "lsf"],
)
def test_a_job_is_stored_by_user_and_id_and_outlives_its_program(site, mpi, build, variables, job):
    program = site.add(build("launched.c", mpi=mpi))
    result = run(**site.job(f"{CHORES}; {line(mpi.launch(2, program))}; {CHORES}", **variables))
    assert (len(result.stdout.splitlines()), result.stderr) == (2, "")
    assert (len(list(site.store.glob("*/*"))), list(site.home.glob("*.rubato"))) == (1, [])

    os.remove(program)
    (outcome,) = site.reports(job)
    (barrier,) = (each for each in outcome["sites"] if each["call"] == "MPI_Barrier")
    assert (outcome["run"]["ranks"], outcome["run"]["complete"]) == (2, True)
    assert (barrier["count"], barrier["function"]) == (2, "main") and barrier["line"]


def test_a_job_of_short_and_idle_processes_leaves_nothing(site, build):
    threads = site.add(build("guest/threads.c"))
    assert run(**site.job(f"{CHORES}; {threads} destructors", SLURM_JOB_ID=41)).stderr == ""
    assert os.listdir(site.store) == []


def test_the_long_serial_programs_of_a_job_share_one_recording(site, build):
    program = site.add(build("guest/process.c"))
    run(**site.job(f"{program} busy & {program} busy; wait; {CHORES}", SLURM_JOB_ID=41))
    (outcome,) = site.reports(41)
    assert count_of(outcome, "write") == (site.home / "written").stat().st_size


def test_one_line_of_its_script_turns_a_job_off(site, mpi, build):
    ranks = line(mpi.launch(2, site.add(build("launched.c", mpi=mpi))))
    result = run(**site.job(f"export RUBATO_OFF=1; {ranks}", SLURM_JOB_ID=41))
    assert (len(result.stdout.splitlines()), result.stderr) == (2, "")
    assert os.listdir(site.store) == []


def test_jobs_that_run_at_once_never_mix(site, mpi, build):
    script = line(mpi.launch(2, site.add(build("launched.c", mpi=mpi)), "go"))
    pids = {41: [], 42: []}
    with contextlib.ExitStack() as stack:
        jobs = []
        for job in 41, 41, 42:
            keywords = site.job(script, SLURM_JOB_ID=job)
            jobs.append(stack.enter_context(started(**keywords, stdout=subprocess.PIPE)))
            pids[job].append(sorted(int(jobs[-1].stdout.readline().split()[1]) for _ in range(2)))
        (site.home / "go").touch()
        assert [job.wait(TIMEOUT_S) for job in jobs] == [0, 0, 0]
    for job, launches in pids.items():
        found = [sorted(rank["pid"] for rank in each["ranks"]) for each in site.reports(job)]
        assert sorted(found) == sorted(launches)
