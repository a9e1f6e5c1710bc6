"""The recorder as a guest of programs with their own signals, stacks and control flow."""

import signal

import pytest

from guest import MEMORY_LIMIT_KB, like_bare, lines, preloaded, written
from harness import LIBRARY, line_of, run


@pytest.fixture
def program(build):
    return build("guest/signals.c", "-lm")


@pytest.mark.parametrize("helper", [True, False], ids=["run", "preloaded"])
@pytest.mark.parametrize("case", ["undisturbed", "floating_point"])
def test_signals_sleeps_errno_and_floating_point_are_left_alone(program, record, case, helper):
    recording = (record if helper else preloaded)([program, case])
    assert recording.calls["write"] == written()


@pytest.mark.parametrize("stack", ["none", "mapped", "own"])
def test_a_handler_may_write_at_any_moment(program, record, stack):
    recording = like_bare(record, [program, "handlers", stack])
    assert recording.calls["write"] == (200_000, 200_000)
    assert recording.calls["pwrite"][0] >= 10


def test_a_small_signal_stack_is_enough_to_record_and_exit(program):
    recording = preloaded([program, "exit_in_handler"], status=signal.SIGUSR1)
    assert recording.calls["write"] == written()


def test_coroutines_with_small_stacks_are_recorded(program):
    recording = preloaded([program, "coroutines"])
    assert lines(recording, "write") == {line_of("guest/writes.h", "write"): written()[0]}


def test_recording_goes_on_after_a_longjmp_out_of_a_tap(program, record):
    assert like_bare(record, [program, "jumps"]).calls["write"] == (10, 10)


def test_recording_goes_on_after_an_exception_through_a_tap(build, record):
    recording = like_bare(record, [build("guest/exceptions.cpp"), "thrown"])
    assert recording.calls["write"] == (5, 5)


def test_a_million_call_paths_take_bounded_memory_and_are_all_counted(build, record):
    command = [build("guest/paths.c", "-O0"), "million"]
    recording = record(command)
    assert int(recording.stdout) - int(run(command).stdout) < MEMORY_LIMIT_KB
    assert recording.calls["pwrite"] == (1_000_000, 1_000_000)
    assert sum(file.stat().st_size for file in recording.directory.iterdir()) < 2_000_000


def test_threads_may_throw_at_once_through_another_unwinder(build):
    program = build("zones/throws.cpp", "-O2", "-fno-partial-inlining")
    settings = {"LD_PRELOAD": f"{LIBRARY}:libunwind.so.8"}
    for attempt in range(5):  # they meet in its locks most times
        assert preloaded([program], f"out{attempt}", settings).stderr == ""
