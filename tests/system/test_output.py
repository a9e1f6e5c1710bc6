"""A recording goes where it was asked for, and is never overwritten or mixed."""

import os
from pathlib import Path

import pytest

from harness import LIBRARY, RUBATO, Recording, report, rubato, run


def contents(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def preloaded(**variables):
    return {"LD_PRELOAD": LIBRARY} | {f"RUBATO_{key}": value for key, value in variables.items()}


def run_in_shell(*command):
    """As if typed at a prompt, with the recorder preloaded and the relative output `out`."""
    line = 'LD_PRELOAD=$0 RUBATO_OUTPUT=out "$@"; exit'
    return run(["sh", "-c", line, LIBRARY, *command])


@pytest.fixture
def program(mpi, build):
    return build("launched.c", mpi=mpi)


@pytest.fixture
def alone(mpich, build):
    """A program that is always recorded and needs no launcher."""
    return build("launched.c", mpi=mpich)


def test_an_existing_recording_is_refused_and_untouched():
    rubato("run", "-o", "out", "--", "true")
    before = contents("out")
    result = rubato("run", "-o", "out", "--", "echo", "ran", status=1)
    assert "another run" in result.stderr
    assert (result.stdout, contents("out")) == ("", before)


@pytest.mark.parametrize(
    "output, cause",
    [
        ("used", "not empty"),
        ("used/file", "Not a directory"),
        ("missing/out", "No such file"),
        ("x" * 300, "too long"),
    ],
    ids=["used", "file", "missing", "long"],
)
def test_a_bad_output_is_explained_and_the_program_does_not_start(output, cause):
    os.mkdir("used")
    Path("used/file").touch()
    result = rubato("run", "-o", output, "--", "echo", "ran", status=1)
    assert cause in result.stderr
    assert (result.stdout, os.listdir(), os.listdir("used")) == ("", ["used"], ["file"])


def test_an_unwritable_output_is_explained():
    os.mkdir("locked", 0o500)
    # Root heeds permissions only without its capabilities.
    limited = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    result = run([*limited, RUBATO, "run", "-o", "locked/out", "--", "true"], status=1)
    assert "locked/out: Permission denied" in result.stderr


def test_the_users_empty_directory_is_used_and_outlasts_a_failed_start():
    os.mkdir("out")
    Path("orphan").write_text("#!/no/such/interpreter\n")
    Path("orphan").chmod(0o755)
    rubato("run", "-o", "out", "--", "./orphan", status=127)
    assert os.listdir("out") == []
    rubato("run", "-o", "out", "--", "true")
    assert report("out")["run"]["command"] == ["true"]


def test_an_option_outranks_a_variable_and_an_output_outranks_a_store():
    env = {"RUBATO_OUTPUT": "variable", "RUBATO_STORE": ".", "USER": "ada"}
    rubato("run", "-o", "option", "--", "true", env=env)
    assert os.listdir() == ["option"]
    rubato("run", "--", "true", env=env)
    assert sorted(os.listdir()) == ["option", "variable"]
    rubato("run", "--store", ".", "--", "true", env=env | {"SLURM_JOB_ID": 12})
    assert len(list(Path("ada").glob("12-*.rubato"))) == 1


def test_a_second_preloaded_launch_runs_but_stays_out(mpi, program):
    run(mpi.launch(2, program), env=preloaded(OUTPUT="out"))
    before = contents("out")
    second = run(mpi.launch(2, program), env=preloaded(OUTPUT="out"))
    assert len(second.stdout.splitlines()) == 2
    assert "another run" in second.stderr
    assert contents("out") == before


def test_ranks_that_start_elsewhere_record_where_the_launcher_was_started(mpi, program):
    os.mkdir("a")
    os.mkdir("b")
    command = mpi.launch(1, "-wdir", "a", program, ":", "-np", 1, "-wdir", "b", program)
    run_in_shell(*command)
    assert report("out")["run"]["ranks"] == 2
    assert os.listdir("a") == os.listdir("b") == []


def test_the_programs_of_a_script_share_its_output_wherever_it_goes(alone):
    os.mkdir("below")
    Path("script").write_text(f"{alone}; cd below; {alone}; exit\n")
    assert "another run" not in run_in_shell("sh", "script").stderr
    assert Recording(Path("out"), 0, "", "").calls["MPI_Barrier"] == (2, 0)
    assert "another run" in run_in_shell("sh", "script").stderr


def test_the_recorder_leaves_the_environment_alone():
    variables = [f"LD_PRELOAD={LIBRARY}", "RUBATO_OUTPUT=out"]
    assert run(["env", "-i", *variables, "env"]).stdout.splitlines() == variables


def test_launches_of_one_job_are_stored_apart_under_its_id(mpi, program, tmp_path):
    for _ in range(2):
        run(mpi.launch(2, program), env=preloaded(STORE=tmp_path) | {"USER": "ada", "PBS_JOBID": 7})
    assert [report(path)["run"]["ranks"] for path in Path("ada").glob("7-*.rubato")] == [2, 2]
    assert Path("ada").stat().st_mode & 0o777 == 0o700


def test_a_store_that_cannot_be_trusted_costs_only_the_recording(alone, tmp_path):
    os.mkdir("trap")
    os.symlink("trap", "ada")
    result = run([alone], env=preloaded(STORE=tmp_path) | {"USER": "ada"})
    assert "not a directory of yours" in result.stderr
    assert (len(result.stdout.splitlines()), os.listdir("trap")) == (1, [])


def test_off_silences_a_site_wide_preload(alone, tmp_path):
    result = run([alone], env=preloaded(STORE=tmp_path, OFF=1))
    assert (result.stderr, os.listdir()) == ("", [])
