"""Samples of hardware events are those of a loop of known length."""

import json

from pytest import approx

import guest
from harness import rubato

STEPS, INSTRUCTIONS = 100, 1_000_000


def test_instructions_are_sampled_by_task_and_by_time(record):
    wanted = "F1:instructions,F5ms:PAPI_TOT_INS"
    recording = record(guest.program("sampled.c"), wanted, STEPS, INSTRUCTIONS)
    for event in recording.report["samples"]:
        assert event["total"] == approx(STEPS * INSTRUCTIONS, rel=0.01)
        assert event["user_only"] and not event["estimated"]
    sql = (
        "SELECT count(*) AS count, median(increase) AS each FROM samples WHERE task = 'MPI_Barrier'"
    )
    (steps,) = json.loads(rubato("query", recording.directory, sql, "--json").stdout)
    assert steps == {"count": STEPS, "each": approx(INSTRUCTIONS, rel=0.01)}


def test_more_events_than_counters_are_scaled_and_marked(record):
    wanted = ",".join(f"F5ms:r{'0' * zeros}8" for zeros in range(10))
    recording = record(guest.program("sampled.c"), wanted, STEPS, INSTRUCTIONS)
    events = recording.report["samples"]
    assert len(events) == 10 and all(event["estimated"] for event in events)
    for event in events:
        assert event["total"] == approx(STEPS * INSTRUCTIONS, rel=0.1)
