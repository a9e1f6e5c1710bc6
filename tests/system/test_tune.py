"""`rubato tune`, `run --tuned`, and the knobs of a replayed machine."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import RUBATO, TIMEOUT_S, end_session, line_of, rubato, started
from powered import CPUS, INCLUDE, RAPL, UNCORE, Machine

CEILING = f"{CPUS}/cpu0/cpufreq/scaling_max_freq"
TEAM = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"}
SETTINGS = """power = 90 W
[memory]
core = 1 GHz
uncore = 1500 MHz
[compute]
core = 2 GHz
"""


@pytest.fixture
def plant(build):
    return build("powered/plant.c", INCLUDE)


@pytest.fixture
def phases(build):
    return build("powered/phases.c", "-fopenmp", INCLUDE)


@pytest.fixture
def machine():
    Path("settings").write_text(SETTINGS)
    return Machine().with_knobs()


def await_(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def tuned(machine, *command, name="a"):
    words = [RUBATO, "run", "-o", name, "--tuned", "settings", "--", *command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with started(words, machine.env, **pipes) as process:
        yield process


def keeper_of(machine):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_keeper = (process / "cmdline").read_bytes() == b"rubato\0keep\0"
            if is_keeper and f"={machine.root}\0".encode() in (process / "environ").read_bytes():
                return int(process.name)
    return None


def test_tune_finds_each_regions_threads_without_a_meter_and_resumes(phases):
    env = TEAM | Machine().env
    command = ["tune", "--json", "--confirm", "0", "--", phases, "12"]
    first = json.loads(rubato(*command[:1], "--runs", "0", *command[1:], env=env).stdout)
    assert not first["complete"]
    with open("phases.tuning/measurements.jsonl", "a") as logbook:
        logbook.write('{"trials":[[0,')
    result = rubato(*command, env=env)
    assert "resuming" in result.stderr and "looking for regions" not in result.stderr
    best = {
        each["label"]: each["setting"]["threads"] for each in json.loads(result.stdout)["regions"]
    }
    scales = f"omp parallel, scale, phases.c:{line_of('powered/phases.c', 'scales')}"
    assert best == {scales: 2, "suffers": 1}
    assert (
        rubato("run", "--tuned", "phases.tuning/tuned.conf", "--", phases, env=env).stdout
        == "2 1\n"
    )
    assert "Saving in suffers" in rubato("tune", "phases.tuning").stdout
    assert "another command" in rubato("tune", "--", phases, "25", env=env, status=1).stderr


def test_tuning_for_energy_lowers_the_frequency_only_where_that_is_free(machine, plant):
    before = machine.knobs()
    options = [
        "--for",
        "energy",
        "--core",
        "1.5",
        "--slowdown",
        "100000%",
        "--confirm",
        "0",
        "--json",
    ]
    result = json.loads(rubato("tune", *options, "--", plant, "tune", "24", env=machine.env).stdout)
    best = {each["name"]: each["setting"]["core_hz"] for each in result["regions"]}
    assert best == {"compute": 3e9, "memory": 1.5e9}
    assert machine.knobs() == before


def test_what_cannot_be_measured_or_set_is_refused_with_the_remedy(phases):
    env = TEAM | Machine().env
    assert "--for time" in rubato("tune", "--for", "edp", "--", phases, env=env, status=1).stderr
    assert (
        "write access" in rubato("tune", "--knobs", "core", "--", phases, env=env, status=1).stderr
    )


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_hand_edited_file_works_under_both_runtimes(build, compiler):
    program = build("powered/phases.c", "-fopenmp", INCLUDE, compiler=compiler)
    Path("a").write_bytes(
        b"\xef\xbb\xbf# mine\r\nTHREADS=2\r\n\r\n[ suffers ]\r\n Threads = 3 # more\r\n[gone]"
    )
    result = rubato("run", "--tuned", "a", "--", program, "3", env=TEAM | {"OMP_NUM_THREADS": 4})
    assert result.stdout == "2 3\n"
    assert "`gone` was never entered" in result.stderr


@pytest.mark.parametrize("line", ["threads = 0", "core = 2.4", "volts = 1", "[a", "[b]", "power"])
def test_a_wrong_line_is_named_and_nothing_runs(line):
    Path("a").write_text(f"[b]\n\n{line}\n")
    result = rubato("run", "--tuned", "a", "--", "echo", "ran", status=1)
    assert "a:3: " in result.stderr and not result.stdout


def test_a_run_that_asks_for_nothing_writes_to_no_knob(machine, plant):
    stamps = {path: path.stat().st_mtime_ns for path in machine.knobs()}
    rubato("run", "--", plant, "tune", "2", env=machine.env)
    assert stamps == {path: path.stat().st_mtime_ns for path in machine.knobs()}


def test_a_socket_gets_the_highest_ceiling_that_is_asked_and_is_back_at_the_end(machine, plant):
    before = machine.knobs()
    with tuned(machine, plant, "hold", "memory") as first:
        first.stdout.readline()
        assert machine.read(CEILING) == machine.read(f"{CPUS}/cpu1/cpufreq/scaling_min_freq") == 1e6
        assert machine.read(f"{UNCORE}/max_freq_khz") == 1.5e6
        assert machine.read(f"{RAPL}:0/constraint_0_power_limit_uw") == 90e6
        with tuned(machine, plant, "hold", "compute", name="b") as second:
            second.stdout.readline()
            assert machine.read(CEILING) == 2e6 and machine.read(f"{UNCORE}/max_freq_khz") == 2.4e6
            second.communicate()
        assert machine.read(CEILING) == 1e6
        first.communicate()
    assert machine.knobs() == before


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_knobs_are_back_after_a_kill_at_any_moment(machine, plant, ending):
    before = machine.knobs()
    for attempt, delay_s in enumerate([0, 0.002, 0.004, 0.007, 0.012, None]):
        with tuned(machine, plant, "flip", name=f"a{attempt}") as process:
            time.sleep(delay_s) if delay_s is not None else await_(
                lambda: machine.knobs() != before
            )
            os.killpg(process.pid, ending)
            end_session(process.pid)
        await_(lambda: machine.knobs() == before)
    await_(lambda: not keeper_of(machine))
    assert machine.knobs() == before


@pytest.mark.parametrize("job_survives", [True, False])
def test_the_journal_brings_them_back_if_the_keeper_is_killed_too(machine, plant, job_survives):
    before = machine.knobs()
    with tuned(machine, plant, "hold", "memory") as process:
        process.stdout.readline()
        os.kill(keeper_of(machine), signal.SIGKILL)
        await_(lambda: not keeper_of(machine))
        process.communicate() if job_survives else end_session(process.pid)
    if not job_survives:
        assert machine.knobs() != before
        rubato("tune", "--restore", env=machine.env)
    assert machine.knobs() == before
