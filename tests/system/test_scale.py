"""`rubato report` on several cores and tasks says what it says on one, and says it once."""

import os
import pty
import re
import subprocess
import time
from pathlib import Path

import pytest

from browser import generate
from guest import count_of
from harness import RUBATO, report, require, rubato, run, started
from hosts import across_hosts

ALONE = {"RUBATO_THREADS": 1}


@pytest.fixture
def job():
    """The slow rank is on the last of six hosts."""
    return generate("--ranks=24", "--hosts=6", "--slow-rank=23", "--round-robin", "--counters")


def alone(*words):
    return rubato("report", *words, env=ALONE).stdout


def test_the_number_of_threads_changes_nothing(job):
    for threads in 2, 7:
        found = rubato("report", job, "--json", env={"RUBATO_THREADS": threads}).stdout
        assert found == alone(job, "--json")
    assert report(job)["findings"][0]["ranks"] == [23]


@pytest.mark.parametrize("tasks, words", [(2, ["--json"]), (3, []), (2, ["--html", "-"])])
def test_tasks_print_what_one_process_prints(mpi, job, tasks, words):
    result = run(mpi.launch(tasks, RUBATO, "report", job, *words))
    assert (result.stdout, result.stderr) == (alone(job, *words), "")


def test_more_tasks_than_hosts_agree_on_the_newest_recording(mpi, build):
    rubato("run", "--trace", "--", *mpi.launch(2, build("launched.c", mpi=mpi)))
    assert run(mpi.launch(3, RUBATO, "report", "--json")).stdout == alone("--json")


def test_tasks_on_two_hosts_print_what_one_process_prints(mpi, job):
    path = Path(job).resolve()
    assert run(across_hosts(mpi, RUBATO, "report", path, "--json")).stdout == alone(job, "--json")


def test_open_mpi_needs_no_settings(openmpi, job):
    launch = openmpi.launch(2, RUBATO, "report", job)
    assert run(["env", "-u", "OMPI_MCA_pml", *launch]).stdout == alone(job)


def test_each_file_is_opened_by_one_task_alone(mpi, job):
    witness = [require("strace"), "-ff", "-o", "opened", "-e", "trace=openat"]
    run(mpi.launch(2, *witness, RUBATO, "report", job), ALONE)
    hosts = [set(re.findall(r"(\d)\.host", log.read_text())) for log in Path().glob("opened.*")]
    assert sorted("".join(sorted(own)) for own in hosts if own) == ["012", "345"]


def test_what_stops_another_task_is_said_once(mpi, job):
    os.mkfifo(f"{job}/9.host.blocks")
    result = run(mpi.launch(2, RUBATO, "report", job), status=None)
    assert result.returncode != 0
    assert result.stderr.count("9.host.blocks: it is not a plain file") == 1


def test_without_an_mpi_library_one_task_answers(mpi, job):
    result = run(mpi.launch(2, RUBATO, "report", job), {"RUBATO_MPI": "libabsent.so"})
    assert result.stdout == alone(job)
    assert result.stderr.count("one task does all the work: libabsent.so") == 1


def test_a_script_that_reports_on_one_rank_waits_for_no_other(mpi, job):
    script = f'[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 0 ] || {RUBATO} report {job}; true'
    assert run(mpi.launch(2, "sh", "-c", script)).stdout == alone(job)


def test_tasks_that_are_given_different_recordings_each_report_their_own(mpi, job):
    other = generate("--name=other", name="other.rubato")
    second = [":", "-np", 1, RUBATO, "report", other, "--html", "1.html"]
    run(mpi.launch(1, RUBATO, "report", job, "--html", "0.html", *second))
    assert Path("0.html").read_text() == alone(job, "--html", "-")
    assert Path("1.html").read_text() == alone(other, "--html", "-")


def test_under_srun_tasks_print_what_one_process_prints(slurm, mpi, job):
    result = run(slurm.srun(2, RUBATO, "report", job, "--json", mpi=mpi))
    assert (result.stdout, result.stderr) == (alone(job, "--json"), "")


def test_where_srun_starts_no_mpi_one_task_answers(slurm, job):
    result = run(slurm.srun(2, RUBATO, "report", job, "--json"))
    assert result.stdout == alone(job, "--json")
    assert result.stderr.count("--mpi=pmix") == 1


def test_a_batch_script_is_no_team(slurm, job):
    batch = ["sbatch", "--wait", "-n", 2, "--overcommit", "-o", "out"]
    run(slurm.inside(*batch, "--wrap", f"exec {RUBATO} report {job}"))
    assert Path("out").read_text() == alone(job)


@pytest.mark.parametrize("around", ["launcher", "rank"])
def test_a_job_is_recorded_under_srun(slurm, mpi, build, around):
    program, recorder = build("launched.c", mpi=mpi), [RUBATO, "run", "--"]
    if around == "rank":
        result = run(slurm.srun(2, *recorder, program, mpi=mpi))
    else:
        launch = slurm.srun(2, program, mpi=mpi)
        result = run(slurm.inside(*recorder, *launch[launch.index("srun") :]))
    (claim,) = Path().glob("*/run.id")
    found = report(claim.parent)
    assert (found["run"]["ranks"], found["run"]["hosts"]) == (2, ["node1"])
    assert found["run"]["complete"] and count_of(found, "MPI_Barrier") == 2
    assert result.stderr.count("rubato report") == 1


def on_a_terminal(command):
    """What a command writes to its standard error, if that is a terminal."""
    ours, theirs = pty.openpty()
    with started(command, {"TERM": "xterm"}, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        assert process.wait() == 0
    os.write(theirs, b".")
    shown = b""
    while not shown.endswith(b"."):
        shown += os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    return shown[:-1].decode()


def test_long_work_gets_a_bar_on_a_terminal_alone(job):
    slow_disk = [require("strace"), "-f", "-o", "/dev/null", "-e", "trace=pread64"]
    slow_disk += ["-e", "inject=pread64:delay_exit=40000", "env", "RUBATO_THREADS=1"]
    shown = on_a_terminal([*slow_disk, RUBATO, "report", job])
    assert re.search(r"Comparing +\d+% \[#* *\]", shown) and shown.endswith("\r\033[K")
    assert run([*slow_disk, RUBATO, "report", job]).stderr == ""


def test_brief_work_gets_no_bar(job):
    start = time.monotonic()
    shown = on_a_terminal([RUBATO, "report", job])
    if time.monotonic() - start > 0.45:
        pytest.skip("the machine is too busy for the work to be brief")
    assert shown == ""
