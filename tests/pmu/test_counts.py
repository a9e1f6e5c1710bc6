"""The counts of a computation are those of its loop, whatever else the program does."""

import pytest
from pytest import approx

import guest
from harness import line_of


def computation_after(recording, marker):
    line = line_of(guest.SOURCES / "steps.c", marker)
    computations = recording.report["computations"]
    after = [each for each in computations if each["from"] and each["from"]["line"] == line]
    return max(after, key=lambda each: each["count"])


def counted(recording):
    return sum(each["counted"] for each in recording.report["computations"])


def assert_counts_are_right(recording):
    for marker, instructions in guest.STEP_INSTRUCTIONS.items():
        computation = computation_after(recording, marker)
        executions = computation["counted"]
        assert executions > 0
        assert computation["instructions"] / executions == approx(instructions, rel=0.01)
        assert computation["cycles"] / executions == approx(
            instructions * guest.CYCLES_AN_INSTRUCTION, rel=0.01
        )


def test_counts_match_a_loop_of_known_length(steps, access):
    recording = steps("nothing", **access)
    assert recording.report["run"]["counters_missing"] is None
    assert computation_after(recording, "first")["count"] == int(recording.stdout)
    assert_counts_are_right(recording)


def test_counts_are_right_on_64_bit_counters(steps):
    assert_counts_are_right(steps("nothing", cpu=guest.RECENT_CPU, perf_user_access=1))


def test_reading_in_user_space_is_cheap_enough_to_count_nearly_every_execution(steps):
    computation = computation_after(steps("nothing", perf_user_access=1), "first")
    assert computation["counted"] > 0.95 * computation["count"]


def test_reading_by_system_call_counts_a_sample(steps):
    computation = computation_after(steps("nothing", perf_user_access=0), "second")
    assert 0 < computation["counted"] < computation["count"] / 2


def test_an_execution_that_lost_the_hardware_to_other_events_is_not_counted(steps, access):
    recording = steps("rival-events", **access)
    assert_counts_are_right(recording)
    assert counted(recording) < counted(steps("nothing", **access))


@pytest.mark.parametrize("event", ["close-all", "replace-all"])
def test_a_program_may_close_or_replace_every_descriptor(steps, access, event):
    recording = steps(event, **access)
    assert recording.report["run"]["complete"]
    assert recording.calls["MPI_Barrier"][0] == 2 * int(recording.stdout)
    assert_counts_are_right(recording)


def test_counting_goes_on_after_every_descriptor_was_closed(steps, access):
    assert counted(steps("close-all", **access)) > 0.8 * counted(steps("nothing", **access))


@pytest.mark.parametrize("event", ["fork", "fork-within-call", "fork-without-handlers"])
def test_a_child_survives_without_its_parents_counters(steps, event):
    assert_counts_are_right(steps(event, perf_user_access=1))


def test_each_thread_counts_its_own_instructions(record, access):
    """The second pair of threads takes over the lanes of the first."""
    recording = record(guest.program("threads.c"), 500_000, 500_000, **access)
    computation = max(recording.report["computations"], key=lambda each: each["count"])
    assert computation["instructions"] / computation["counted"] == approx(500_000, rel=0.01)
    if access["perf_user_access"]:
        assert computation["counted"] > 0.6 * computation["count"]


def test_refused_counters_are_explained_and_the_rest_is_recorded(steps):
    recording = steps("nothing", perf_event_paranoid=3)
    assert "perf_event_paranoid" in recording.report["run"]["counters_missing"]
    computation = computation_after(recording, "first")
    assert computation["count"] == int(recording.stdout)
    assert (computation["counted"], computation["instructions"]) == (0, None)
