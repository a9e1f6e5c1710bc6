"""The taps of pthreads."""

import platform

import pytest

from guest import CALL_THREAD_WAIT, MEMORY_LIMIT_KB, fragments, like_bare, lines
from guest import sanitized_threads, written
from harness import BUILD, line_of


@pytest.fixture
def threads(build):
    return build("guest/threads.c")


def test_waits_have_exact_counts(threads, build, record):
    recording = like_bare(record, [threads, "waits"])
    waits = {
        "pthread_barrier_wait": 300,
        "sem_wait": 300,
        "pthread_join": 3,
        "sem_timedwait": 1,
        "pthread_cond_timedwait": 1,
        "pthread_cond_clockwait": 1,
    }
    counts = {call: count for call, (count, _) in recording.calls.items()}
    assert counts == waits | {"pthread_create": 3, "open": 1, "write": 3}
    assert lines(recording, "pthread_barrier_wait") == {line_of("guest/threads.c", "barrier"): 300}
    kinds = {each.kind for each in fragments(build, recording) if each.call in waits}
    assert kinds == {CALL_THREAD_WAIT}
    assert recording.report["run"]["threads"] == 4


def test_only_contended_locks_are_recorded(threads, record):
    recording = like_bare(record, [threads, "locks"])
    locks = {call["function"]: call for call in recording.report["calls"]}
    assert {name: call["count"] for name, call in locks.items() if "lock" in name} == {
        "pthread_mutex_lock": 1,
        "pthread_mutex_timedlock": 1,
        "pthread_rwlock_timedwrlock": 1,
    }
    assert locks["pthread_mutex_lock"]["time_s"] > 0.19  # the holder sleeps for 0.2 s


@pytest.mark.parametrize("flags", [[], ["-DOLD"]], ids=["new", "old"])
def test_each_version_of_a_condition_reaches_its_own_functions(build, record, flags):
    if flags and platform.machine() != "x86_64":
        pytest.skip("only x86-64 has conditions of the old layout")
    recording = like_bare(record, [build("guest/conditions.c", *flags), "wait_and_wake"])
    assert recording.calls["pthread_cond_wait"][0] >= 1
    assert recording.calls["pthread_cond_timedwait"][0] == 1


def test_ten_thousand_short_threads_are_counted_in_bounded_memory(threads, record):
    recording = record([threads, "short_lives"])
    assert int(recording.stdout) < MEMORY_LIMIT_KB
    assert recording.calls["write"] == written() == (30_000, 30_000)
    assert recording.calls["pthread_create"] == recording.calls["pthread_join"] == (10_000, 0)


def test_the_smallest_stack_is_enough(threads, record):
    assert like_bare(record, [threads, "small_stacks"]).calls["write"] == (300, 300)


def test_the_process_ends_with_its_last_thread_after_main_has_left(threads, record):
    recording = like_bare(record, [threads, "main_leaves"])
    assert recording.calls["write"] == (3, 3)
    assert recording.report["run"]["complete"]


def test_cancellation_passes_through_taps(threads, record):
    assert like_bare(record, [threads, "cancellations"]).calls["write"] == (10, 10)


def test_a_threads_destructors_are_recorded(threads, record):
    assert like_bare(record, [threads, "destructors"]).calls["write"] == (1, 1)


def test_forks_among_busy_threads_neither_hang_nor_repeat_the_parents_calls(threads, record):
    assert like_bare(record, [threads, "forks"]).calls["write"] == written()


@pytest.mark.parametrize("linked", [True, False], ids=["at_start", "under_dlopen"])
def test_a_librarys_constructor_may_start_a_thread_and_wait_for_it(build, record, linked):
    library = build("guest/starter.c", "-shared")
    program = build("guest/libraries.c", *(["-Wl,--no-as-needed", library] if linked else []))
    recording = like_bare(record, [program, "call", "answer", library])
    assert recording.calls["write"] == (7, 7)
    assert recording.report["run"]["threads"] == 2


@pytest.mark.parametrize("case", ["waits", "locks", "short_lives", "small_stacks", "destructors"])
def test_the_recorder_is_clean_under_thread_sanitizer(build, record, tmp_path, case):
    library = BUILD / "tsan/lib/librubato.so"
    if not library.exists():
        pytest.skip("the tsan preset is not built: `make test` builds it")
    # The helper thread has no standard error, so reports go to files.
    settings = f"LD_PRELOAD={library}", f"TSAN_OPTIONS=log_path={tmp_path}/race"
    recording = record(["env", *settings, sanitized_threads(build, "thread"), case], status=None)
    assert "".join(log.read_text() for log in tmp_path.glob("race.*")) == ""
    assert recording.returncode == 0
    assert recording.calls["pthread_join"][0] > 0
