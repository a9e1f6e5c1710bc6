"""`run --tasks` and `rubato span`, on graphs whose work and span are known."""

import functools
import json
import re
import sys

import pytest

from browser import Page
from chromium import chromium
from harness import line_of, require, rubato, run

# Work and span, in the units of tests/programs/tasks.
KNOWN = {"fan_out": (90, 20), "recursion": (75, 20), "chains": (64, 28), "nested_loops": (180, 20)}
SOURCES = {
    "gcc": ("tasks/openmp.c", ["-O2", "-fopenmp"], None),
    "llvm": ("tasks/openmp.c", ["-O2", "-fopenmp"], "clang"),
    "tbb": ("tasks/tbb.cpp", ["-ltbb"], None),
    "own": ("tasks/own_runtime.c", [], None),
}


def span(recording, *options):
    return json.loads(rubato("span", recording.directory, "--json", *options).stdout)


def in_tasks(figures):
    """The parallelism, had the runtime's own start not added to the serial code."""
    (serial,) = [site for site in figures["sites"] if site["kind"] == "serial"]
    return (figures["work_s"] - serial["work_s"]) / (figures["span_s"] - serial["work_s"])


def unsupported(figures):
    return {caveat["kind"] for caveat in figures["caveats"] if caveat["unsupported"]}


@pytest.fixture(scope="module")
def program(build):
    def program(runtime):
        source, flags, compiler = SOURCES[runtime]
        return build(source, *flags, compiler=compiler)

    return program


@pytest.fixture(scope="module")
def recorded(program, record):
    @functools.cache
    def recorded(runtime, graph, threads=2, options=("--tasks",), unit_s=0.001):
        settings = {"OMP_NUM_THREADS": threads, "UNIT_S": unit_s, "KMP_BLOCKTIME": 0}
        for _ in range(5):  # again only if the program itself saw its clock jump
            recording = record([program(runtime), graph], *options, env=settings)
            if "stalled" not in recording.stderr:
                break
        return recording

    return recorded


@pytest.mark.parametrize("runtime", ["gcc", "llvm", "tbb"])
@pytest.mark.parametrize("graph", KNOWN)
def test_parallelism_is_as_known_on_any_number_of_threads(recorded, runtime, graph):
    for threads in (1, 8) if graph == "nested_loops" else (2,):
        recording = recorded(runtime, graph, threads, unit_s=0.002)
        # The program times its runtime's start, which is serial work too.
        start_s = float(re.search(r"started in (\S+) s", recording.stderr)[1])
        work_s, span_s = (start_s + 0.002 * units for units in KNOWN[graph])
        figures = span(recording)
        assert figures["parallelism"] == pytest.approx(work_s / span_s, rel=0.1)
        assert figures["supported"]


def test_a_runtime_that_spins_as_the_process_ends_adds_no_work(build, program, record):
    library = build("tasks/slow_exit.c", "-shared")
    script = f'LD_PRELOAD="$LD_PRELOAD {library}" exec {program("gcc")} tiny'
    figures = span(record(["sh", "-c", script], "--tasks", env={"UNIT_S": 0.005}))
    (serial,) = [site for site in figures["sites"] if site["kind"] == "serial"]
    assert serial["work_s"] < 0.05  # it spins for 0.1


@pytest.mark.parametrize("runtime", ["gcc", "tbb", "own"])
def test_a_site_has_its_line_its_tasks_and_its_share(recorded, runtime):
    figures = span(recorded(runtime, "fan_out", unit_s=0.002))
    (site,) = [site for site in figures["sites"] if site["tasks"]]
    assert (site["line"], site["tasks"]) == (line_of(SOURCES[runtime][0], "fan"), 8)
    assert (site["work_s"], site["span_s"]) == pytest.approx((0.16, 0.02), rel=0.1)
    assert site["critical_share"] == pytest.approx(0.5, rel=0.1)
    assert sum(site["critical_share"] for site in figures["sites"]) == pytest.approx(1)


@pytest.mark.parametrize("runtime, threads", [("gcc", 3), ("llvm", 1)])
def test_taskloop_taskgroup_if_depend_and_final_each_add_to_the_span(recorded, runtime, threads):
    recording = recorded(runtime, "constructs", threads)
    assert recording.stdout == "18\n"
    assert in_tasks(span(recording)) == pytest.approx(40 / 25, rel=0.07)


def test_a_reduction_and_for_each_with_a_feeder_are_followed(recorded):
    recording = recorded("tbb", "algorithms")
    assert recording.stdout == "32\n"
    assert in_tasks(span(recording)) == pytest.approx(130 / 30, rel=0.1)
    assert span(recording)["supported"]


def test_a_what_if_follows_the_critical_path_as_it_moves(recorded):
    recording, long = recorded("gcc", "branches"), f"openmp.c:{line_of('tasks/openmp.c', 'long')}"
    alone = span(recording, "--what-if", f"tasks/{long}=4")
    assert alone["candidates"][0]["name"] == long
    assert alone["what_if"]["parallelism"] == pytest.approx(80 / 30, rel=0.1)
    both = span(recording, "--what-if", f"{long}=4", "--what-if", "short=2")
    assert both["what_if"]["parallelism"] == pytest.approx(80 / 15, rel=0.1)
    target = span(recording, "--target", "7")["target"]
    assert target["reached"] and {each["name"] for each in target["changes"]} == {long, "short"}
    assert not span(recording, "--target", "1000")["target"]["reached"]


def test_an_unknown_site_lists_the_nearest(recorded):
    directory, line = recorded("gcc", "branches").directory, line_of("tasks/openmp.c", "long")
    for wrong, near in (f"openmp.c:{line + 1}=2", f"openmp.c:{line}"), ("shrot=2", "short"):
        assert near in rubato("span", directory, "--what-if", wrong, status=1).stderr
    assert "from 1" in rubato("span", directory, "--what-if", "short=0", status=2).stderr


@pytest.mark.parametrize(
    "runtime, graph, kind",
    [
        ("gcc", "ordered", "ordered"),
        ("llvm", "ordered", "ordered"),
        ("gcc", "static_loop", "by_thread"),
        ("tbb", "pipeline", "parallel_pipeline"),
        ("tbb", "exception", "unfinished"),
    ],
)
def test_what_is_not_followed_is_named(recorded, runtime, graph, kind):
    recording = recorded(runtime, graph)
    assert kind in unsupported(span(recording))
    assert "in doubt" in rubato("span", recording.directory).stdout


def test_a_runtime_that_reports_nothing_is_named(program, record):
    recording = record([program("llvm"), "ordered"], "--tasks", env={"OMP_TOOL": "disabled"})
    assert "silent_runtime" in unsupported(span(recording))


def test_tasks_too_small_to_pay_are_counted_and_named(recorded):
    recording = recorded("gcc", "tiny")
    (site,) = [site for site in span(recording)["sites"] if site["tasks"]]
    assert (site["tasks"], site["too_fine"], recording.stdout) == (50000, True, "50000\n")


def test_deep_recursion_needs_no_stack_in_the_analyser(recorded):
    assert span(recorded("own", "deep"))["tasks"] == 100000


def test_a_damaged_recording_gives_no_span(program, record):
    recording = record([program("own"), "deep"], "--tasks")
    largest = max(recording.directory.iterdir(), key=lambda file: file.stat().st_size)
    with largest.open("r+b") as file:
        file.seek(largest.stat().st_size // 2)
        file.write(bytes(64))
    assert "steps of its tasks are missing" in rubato("span", recording.directory, status=1).stderr


def test_a_run_killed_before_its_first_task_gives_no_span(record):
    script = "import os, time; time.sleep(1.2); os.kill(os.getpid(), 9)"
    recording = record([sys.executable, "-c", script], "--tasks", status=None)
    rubato("span", recording.directory, status=1)


def test_without_the_option_tbb_runs_as_before_and_span_says_how_to_record(recorded, program):
    recording = recorded("tbb", "exception", options=())
    assert recording.stdout == run([program("tbb"), "exception"]).stdout == "7\n"
    assert "run --tasks" in rubato("span", recording.directory, status=1).stderr


@pytest.mark.parametrize("runtime", ["gcc", "llvm", "tbb"])
def test_f1_samples_at_every_task(recorded, runtime):
    recording = recorded(runtime, "fan_out", options=("--event", "F1:page-faults"), unit_s=0)
    question = "select count(*) as tasks from samples where task like '% task'"
    answer = rubato("query", recording.directory, question, "--json").stdout
    assert json.loads(answer) == [{"tasks": 8}]


def test_gettexts_msgmerge_gives_the_same_catalogue(record, tmp_path):
    for name, verb in ("old.po", "read"), ("new.pot", "reads"):
        entries = [f'msgid "it {verb} line {n * n}"\nmsgstr "Zeile {n}"\n' for n in range(200)]
        (tmp_path / name).write_text("\n".join(entries))
    command, threads = [require("msgmerge"), "-q", "old.po", "new.pot"], {"OMP_NUM_THREADS": 3}
    recording = record(command, "--tasks", env=threads)
    assert recording.stdout == run(command, env=threads).stdout
    assert "omp parallel" in [site["kind"] for site in span(recording)["sites"]]


def test_the_page_has_a_curve_for_each_candidate(recorded):
    recording = recorded("gcc", "branches")
    candidates = span(recording)["candidates"]
    require("chromedriver")
    with chromium() as driver:
        page = Page(driver, recording.directory)
        assert len(page.all("#span polyline")) == len(candidates) > 0
        assert page.texts("#span .curves li")[0].startswith(candidates[0]["name"])
        assert not page.complaints()
