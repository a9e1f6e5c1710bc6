"""`rubato query` under launchers, where its tasks share the work."""

import os
from pathlib import Path

import pytest

from harness import RUBATO, rubato, run
from hosts import across_hosts
from querying import GROUPED, PROGRAM, ROUNDS, parts_read

# Folds of two tables, the first rows in an order, what cannot be split, and the analysis.
SCRIPT = f"""{GROUPED};
    SELECT rank, sum(duration_s), max(mpi_s) FROM windows GROUP BY 1;
    SELECT * FROM events ORDER BY duration_s DESC, start_s LIMIT 5;
    SELECT max(gap) FROM (SELECT start_s - lag(end_s) OVER () AS gap FROM events WHERE rank = 1);
    SELECT kind, count(*), sum(wait_s) FROM waits GROUP BY 1;
    SELECT * FROM ranks, run"""


@pytest.fixture(scope="module")
def job(openmpi, build, record):
    """Two hosts, so that three tasks divide both."""
    return record(across_hosts(openmpi, build(PROGRAM, mpi=openmpi), ROUNDS), "--trace").directory


@pytest.fixture(scope="module")
def alone(job):
    return rubato("query", job, SCRIPT, "--explain")


def test_tasks_give_the_answers_of_one_process(mpi, job, alone):
    shared = run(mpi.launch(3, RUBATO, "query", job, SCRIPT, "--explain"))
    assert shared.stdout == alone.stdout
    assert shared.stderr.count("by 3 tasks") == 3 and "by 3 tasks" not in alone.stderr


def test_each_part_is_read_by_one_task(openmpi, job):
    command = RUBATO, "query", job, GROUPED, "--explain"
    assert parts_read(run(openmpi.launch(2, *command)).stderr) == parts_read(run(command).stderr)


def test_slurm_gives_the_answers_of_one_process(slurm, mpi, job, alone):
    shared = run(slurm.srun(2, RUBATO, "query", job, SCRIPT, "--explain", mpi=mpi))
    assert shared.stdout == alone.stdout and "by 2 tasks" in shared.stderr


def test_without_mpi_one_of_slurms_tasks_answers(slurm, job, alone):
    result = run(slurm.srun(2, RUBATO, "query", job, SCRIPT))
    assert result.stdout == alone.stdout and "one task does all the work" in result.stderr


def test_tasks_write_one_file_and_replace_none(mpi, job):
    command = RUBATO, "query", job, GROUPED, "--csv"
    assert "by 2 tasks" in run(mpi.launch(2, *command, "--explain", "-o", "out.csv")).stderr
    assert os.listdir() == ["out.csv"] and Path("out.csv").read_text() == run(command).stdout
    refused = run(mpi.launch(2, *command, "-o", "out.csv"), status=1)
    assert refused.stderr.count("already exists") == 1


def test_bad_sql_is_told_once(mpich, job):
    result = run(mpich.launch(2, RUBATO, "query", job, "SELECT nothing FROM events"), status=1)
    assert result.stderr.count("syntax error") == 1 and not result.stdout
