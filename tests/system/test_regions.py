"""Regions that programs mark through Rubato's header, MPI_Pcontrol or LIKWID."""

from pathlib import Path

import pytest

from browser import Page
from chromium import chromium
from harness import ROOT, line_of, require, rubato, run

INCLUDE = ROOT / "include"


def regions(recording):
    return {region["name"]: region for region in recording.report["regions"]}


def counts(recording):
    return {name: region["count"] for name, region in regions(recording).items()}


@pytest.fixture(scope="module")
def marking(build):
    return build("zones/regions.c", "-I", INCLUDE, "-fno-pie", "-no-pie")


def test_without_rubato_a_mark_does_nothing_and_needs_no_library(marking):
    assert run([marking, "untidy"]).stdout == "1 1\n"
    assert "rubato" not in run(["ldd", marking]).stdout


@pytest.mark.parametrize("compiler", ["gcc -std=c89", "clang -std=c17", "g++ -xc++ -std=c++98"])
def test_the_header_is_clean_in_old_and_new_languages(compiler):
    Path("user.c").write_text(
        '#include <rubato/region.h>\nint main(void) { rubato_end("a"); return 0; }\n'
    )
    run([*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", INCLUDE, "user.c"])


def test_times_are_those_that_the_program_saw(marking, record):
    recording = record([marking, "nested"])
    outer_s, inner_s = map(float, recording.stdout.split())
    outer, inner = regions(recording)["outer"], regions(recording)["inner"]
    assert (outer["count"], inner["count"]) == (1, 3)
    assert 0.99 * inner_s <= inner["time_s"] <= outer["time_s"] - 0.029 <= 1.01 * outer_s - 0.029
    assert outer["self_s"] == pytest.approx(outer["time_s"] - inner["time_s"], abs=1e-6)
    assert inner["self_s"] == inner["time_s"]
    assert not {"outer", "inner"} & recording.calls.keys()


def test_counts_are_exact_over_threads_that_come_and_go(marking, record):
    assert counts(record([marking, "threads"])) == {"r0": 400_000, "r1": 400_000, "left open": 8}


def test_regions_may_overlap_and_a_stray_end_is_named(marking, record):
    recording = record([marking, "untidy"])
    assert recording.stdout == "1 1\n"
    assert counts(recording) == {"a": 1, "b": 1, "misspelt": 0, "<b>\033[2J": 1}
    warnings = {warning["kind"]: warning["message"] for warning in recording.report["warnings"]}
    assert "`misspelt`" in warnings["unmatched_region"]
    assert "<b>\\x1b[2J" in rubato("report", recording.directory).stdout


def test_the_page_shows_functions_and_regions_with_their_names_as_text(marking, record):
    require("chromedriver")
    recording = record([marking, "untidy"], "--function=main", "--function=dlsym")
    with chromium() as driver:
        page = Page(driver, recording.directory)
        assert "<b>\\x1b[2J" in page.texts("#regions td")
        assert "not probed: it depends on its return address" in page.text("#functions")
        assert (page.all("#regions b"), page.complaints()) == ([], [])


def test_passes_beyond_the_room_for_names_are_still_counted(marking, record):
    found = counts(record([marking, "many"]))
    assert sum(found.values()) == 100_000
    assert 0 < found["(others)"] < 95_000


def test_a_killed_program_has_the_region_that_it_was_in(marking, record):
    last = regions(record([marking, "killed"], status=None))["last"]
    assert last["count"] == 1 and last["time_s"] > 0.3


def test_events_are_counted_inside_the_region_alone(marking, record):
    names = "page-faults,no-such-event,task-clock"
    touch = regions(record([marking, "faults"], env={"RUBATO_REGION_EVENTS": names}))["touch"]
    assert touch["events"]["no-such-event"] is None
    assert "such an event" in touch["counting"]["no-such-event"]["unavailable"]
    if touch["events"]["page-faults"] is None:
        pytest.skip(touch["counting"]["page-faults"]["unavailable"])
    assert 1500 <= touch["events"]["page-faults"] <= 1515
    assert touch["events"]["task-clock"] > 0 and touch["counting"]["task-clock"]["unit"] == "s"


@pytest.mark.parametrize(
    "source, first",
    [
        ("zones/regions.cpp", "zones/regions.cpp"),
        ("zones/regions.f90", INCLUDE / "rubato/region.f90"),
    ],
)
def test_a_region_is_a_site_at_the_users_line(build, record, source, first):
    program = build(first, "-I", INCLUDE, *([] if first == source else [source]))
    run([program])
    recording = record([program])
    assert counts(recording) == {"halo": 7}
    starts = [each["from"] for each in recording.report["computations"]]
    lines = {site["line"] for site in starts if site["call"] == "halo"}
    assert line_of(source, "begin") in lines


def test_likwids_markers_are_recorded_and_still_reach_likwid(build, record):
    if not Path("/usr/include/likwid-marker.h").exists():
        pytest.skip("likwid is not installed: run `make deps`")
    program = build("zones/likwid.c", "-llikwid")
    recording = record([program])
    assert counts(recording) == {"triad": 10, "last": 1}
    assert recording.stdout == run([program]).stdout != "0\n0\n"


def test_levels_of_mpi_pcontrol_are_phases(mpi, build, record):
    recording = record(mpi.launch(2, build("zones/phases.c", mpi=mpi)))
    assert counts(recording) == {"phase 1": 12, "phase 2": 6}
    assert not any(b"no name" in file.read_bytes() for file in recording.directory.iterdir())


def test_names_that_mpi_pcontrol_is_given_for_ipm_are_regions(mpich, build, record):
    recording = record(mpich.launch(2, build("zones/phases.c", mpi=mpich), "names"))
    assert counts(recording) == {"solve": 6, "halo": 6}
