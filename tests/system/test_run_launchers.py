"""Every way of starting Rubato reaches every rank, also on other hosts, in one recording."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from guest import count_of, warnings_of
from harness import BUILD, LIBRARY, RUBATO, report, require, rubato, run
from hosts import across_hosts


def only_report():
    (claim,) = Path().glob("*/run.id")
    return report(claim.parent)


def barriers(found):
    return count_of(found, "MPI_Barrier")


def assert_both_hosts_are_recorded():
    found = only_report()
    assert sorted(found["run"]["hosts"]) == ["node2", "node3"]
    assert (found["run"]["ranks"], barriers(found)) == (2, 2)


@pytest.fixture
def program(mpi, build):
    return build("launched.c", mpi=mpi)


def test_around_a_launcher_it_reaches_other_hosts(mpi, program):
    rubato("run", "--", *across_hosts(mpi, program))
    assert_both_hosts_are_recorded()


@pytest.mark.parametrize("options", [[], ["-o", "out"]])
def test_under_a_launcher_all_hosts_agree(mpi, program, options):
    run(across_hosts(mpi, RUBATO, "run", *options, "--", program))
    assert_both_hosts_are_recorded()


@pytest.mark.parametrize("output", ["", "out"])
def test_preloaded_by_hand_all_hosts_agree(mpi, program, output):
    run(across_hosts(mpi, "env", f"LD_PRELOAD={LIBRARY}", f"RUBATO_OUTPUT={output}", program))
    assert_both_hosts_are_recorded()


@pytest.mark.parametrize("missing", ["install", "shared"])
def test_a_host_without_rubato_or_the_output_runs_its_rank_unrecorded(mpi, program, missing):
    run([require("cmake"), "--install", BUILD, "--prefix", "install"])
    os.mkdir("shared")
    shutil.copy(program, "here")
    command = across_hosts(mpi, "here" if mpi.name == "openmpi" else "./here")
    recorded = ["install/bin/rubato", "run", "-o", "shared/out", "--", *command]
    result = run(recorded, env={"MISSING": Path(missing).absolute()})
    assert sorted(line.split()[0] for line in result.stdout.splitlines()) == ["0", "1"]
    found = report("shared/out")
    assert found["run"]["hosts"] == ["node2"]
    assert "missing_ranks" in warnings_of(found)


def test_a_rank_has_the_arguments_descriptors_and_children_of_a_bare_run(openmpi):
    script = """import os, sys
try:
    os.wait()
except ChildProcessError:
    print(sys.orig_argv, len(os.listdir("/proc/self/fd")))"""
    command = across_hosts(openmpi, sys.executable, "-c", script, "", "a b", "$0'\"\\", "*")
    bare = run(command).stdout
    assert rubato("run", "--", *command).stdout == bare != ""


@pytest.mark.parametrize("name, value", [("SHELLOPTS", "errexit"), ("BASH_FUNC_f%%", "() { :; }")])
def test_a_rank_keeps_the_shells_exported_options_and_functions(openmpi, name, value):
    result = rubato("run", "--", *openmpi.launch(1, "printenv", name), env={name: value})
    assert result.stdout == value + "\n"


def test_ranks_that_run_different_programs_agree(mpi, program):
    other = shutil.copy(program, "./other")
    under = [RUBATO, "run", "--"]
    run(mpi.launch(1, *under, program, ":", "-np", 1, *under, other))
    assert barriers(only_report()) == 2


def test_under_a_launcher_only_rank_0_stays(mpi):
    script = "echo ${OMPI_COMM_WORLD_RANK-$PMI_RANK} $(cat /proc/$PPID/comm)"
    lines = run(mpi.launch(3, RUBATO, "run", "--", "sh", "-c", script)).stdout.splitlines()
    assert len(lines) == 3
    assert [line for line in lines if line.endswith(" rubato")] == ["0 rubato"]


def test_a_second_launch_cannot_use_the_first_ones_output(mpi, program):
    command = mpi.launch(2, RUBATO, "run", "-o", "out", "--", program)
    run(command)
    second = run(command, status=None)
    assert second.returncode != 0
    assert "another run" in second.stderr
    assert barriers(report("out")) == 2


def test_a_launcher_that_starts_nothing_leaves_no_recording(mpi):
    result = rubato("run", "-o", "out", "--", *mpi.launch(1, "./missing"), status=None)
    assert result.returncode != 0
    assert "./missing" in result.stderr
    assert os.listdir() == []


@pytest.mark.parametrize(
    "options, env",
    [
        (["-x", "MINE", "-x", "LD_PRELOAD=libm.so.6"], {}),
        ([], {"OMPI_MCA_mca_base_env_list": "MINE;LD_PRELOAD=libm.so.6"}),
        ([], {"OMPI_MCA_orte_fork_agent": "env MINE=kept LD_PRELOAD={}:libm.so.6".format(LIBRARY)}),
    ],
)
def test_open_mpi_keeps_the_users_own_settings(openmpi, options, env):
    command = across_hosts(openmpi, *options, "sh", "-c", "echo $MINE $LD_PRELOAD")
    result = rubato("run", "--", *command, env=env | {"MINE": "kept"})
    assert result.stdout == f"kept {LIBRARY}:libm.so.6\n" * 2


def test_open_mpi_still_finds_a_program_in_the_working_directory(openmpi, build):
    shutil.copy(build("launched.c", mpi=openmpi), "here")
    rubato("run", "--", *openmpi.launch(2, "here"))
    assert barriers(only_report()) == 2


@pytest.mark.parametrize("listed, kept", [("NONE", set()), ("A,B=1", {"A", "B=1"})])
def test_srun_is_told_to_export_what_the_recorder_needs(listed, kept):
    env = {"SLURM_EXPORT_ENV": listed}
    result = rubato("run", "--", "printenv", "SLURM_EXPORT_ENV", env=env)
    names = set(result.stdout.strip().split(","))
    assert names >= kept | {"LD_PRELOAD", "RUBATO_OUTPUT", "RUBATO_RUN"}
    assert "NONE" not in names
