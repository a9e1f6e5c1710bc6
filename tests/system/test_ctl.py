"""`rubato ctl`, on a program that says when its code changes and checks every result."""

import contextlib
import os
from pathlib import Path

import pytest

from harness import RUBATO, TIMEOUT_S, report, rubato, started
from hosts import across_hosts
from watching import so_far, wait_until

CONTROL = Path("job/control")


@pytest.fixture(scope="module")
def busy(build):
    return build("zones/busy.c", "-O2", "-fno-semantic-interposition")


@contextlib.contextmanager
def running(command, *options, ranks=1):
    """A job that has started to write, and must end well."""
    with open("said", "w") as said:
        with started([RUBATO, "run", "-o", "job", *options, "--", *command], stdout=said) as job:
            wait_until(lambda: len(so_far("job").get("ranks", [])) == ranks)
            yield
            Path("stop").touch()
            assert job.wait(TIMEOUT_S) == 0


def ctl(*words, **options):
    return rubato("ctl", "job", "--wait", TIMEOUT_S, *words, **options)


def said():
    return [line.split()[0] for line in Path("said").read_text().splitlines()]


def functions():
    return {function["name"]: function for function in report("job")["functions"]}


def test_functions_and_events_come_and_go_and_the_code_is_left_as_it_was(busy):
    with running([busy]):
        assert ctl("add", "f_frame").stdout == "f_frame: added to 1 function, in 1 of 1 process\n"
        wait_until(lambda: said() == ["changed"])
        ctl("add", "f_*=task-clock,page-faults")
        wait_until(lambda: len(functions()["f_frame"]["events"]) == 2)
        ctl("remove", "f_frame=page-faults", "f_leaf")
        before = functions()["f_frame"]["count"]
        wait_until(lambda: functions()["f_frame"]["count"] > before + 10_000)
        assert "near matches: f_frame" in ctl("add", "f_fram", status=1).stderr
        ctl("remove", "f_frame")
        wait_until(lambda: said() == ["changed", "restored"])
    frame = functions()["f_frame"]
    passes = {event: each["passes"] for event, each in frame["counting"].items()}
    if frame["events"]["task-clock"] is not None:
        assert passes["page-faults"] < passes["task-clock"] <= frame["count"]
    assert "has ended" in ctl("add", "f_frame", status=1).stderr


@pytest.mark.parametrize(
    "flags, options", [(["-O2"], []), (["-O0", "-no-pie"], ["--function=f_*"])]
)
def test_threads_run_on_through_a_thousand_changes(build, flags, options):
    with running([build("zones/busy.c", *flags)], *options):
        ctl("add", "f_*")
        with CONTROL.open("a") as control:
            control.write("remove f_*\nadd f_*\n" * 500)
        assert "2 functions" in ctl("add", "f_[fl]*").stdout
        before = functions()["f_frame"]["count"]
        wait_until(lambda: functions()["f_frame"]["count"] > before)
    assert [(each["refused"], each["untimed"]) for each in functions().values()] == [(None, 0)] * 2


def test_every_rank_on_every_host_follows(mpich, busy):
    with running(across_hosts(mpich, busy), ranks=2):
        assert "in 2 of 2 processes" in ctl("add", "f_frame").stdout
        wait_until(lambda: said() == ["changed"] * 2)
    assert len(report("job")["run"]["hosts"]) == functions()["f_frame"]["ranks"] == 2


def test_a_job_obeys_no_file_that_another_user_can_have_written(busy):
    spoilers = [lambda: CONTROL.chmod(0o664)]
    spoilers += [lambda: os.chown(CONTROL, 65534, -1)] * (os.geteuid() == 0)
    with running([busy]):
        for spoil in spoilers:
            CONTROL.touch(0o644)
            spoil()
            CONTROL.write_text("add f_leaf\n")
            assert "not yours alone" in ctl("add", "f_leaf", status=1).stderr
            seen_s = so_far("job")["run"]["wall_s"]
            wait_until(lambda: so_far("job")["run"]["wall_s"] > seen_s + 1)
            CONTROL.unlink()
        ctl("add", "f_frame")
        if os.geteuid() == 0:
            os.chown("job/run.id", 65534, -1)
            assert "user 65534" in ctl("add", "f_leaf", status=1).stderr
    assert list(functions()) == ["f_frame"]


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["job"], "say `add` or `remove`"),
        (["job", "add"], "say `add` or `remove`"),
        (["job", "drop", "f"], "say `add` or `remove`"),
        (["job", "add", "f\nadd g"], "not one function"),
        (["job", "add", "f=page-fault"], "page-faults"),
        (["--wait=soon", "add", "f"], "seconds"),
    ],
)
def test_wrong_usage_is_explained(words, complaint):
    assert complaint in rubato("ctl", *words, status=2).stderr


def test_nothing_is_written_into_what_is_no_recording():
    Path("job").mkdir()
    assert rubato("ctl", "job", "add", "f", status=1).stderr
    assert not CONTROL.exists()
