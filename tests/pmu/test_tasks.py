"""Work is a hardware count where there is a PMU."""

import json

from pytest import approx, mark

import guest
from harness import rubato


@mark.parametrize(
    "asked, user_access, measure",
    [("", 1, "cycles"), ("instructions", 0, "instructions"), ("", 0, "time")],
)
def test_work_is_counted_if_asked_or_cheap(record, asked, user_access, measure):
    settings = ("RUBATO_TASKS=1", f"RUBATO_TASK_WORK={asked}")
    recording = record(guest.program("tasks.c"), env=settings, perf_user_access=user_access)
    figures = json.loads(rubato("span", recording.directory, "--json").stdout)
    (site,) = [site for site in figures["sites"] if site["tasks"]]
    assert figures["measure"] == measure
    assert site["parallelism"] == approx(8, rel=0.02)
    assert site["work_s"] == approx(8e6 * guest.NS_AN_INSTRUCTION * 1e-9, rel=0.05)
    assert figures["parallelism"] == approx(9 / 2, rel=0.1)
