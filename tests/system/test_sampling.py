"""`rubato run --event` and `--config`, against programs that fault a known number of pages."""

import ctypes.util
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import LIBRARY, ROOT, Recording, report, rubato, run

PINS_EXAMPLE = "S*:C*:F1:PAPI_L1_ICM,S0:C0:F.01s:PAPI_L1_DCM"
PENDING = "sde:::PARSEC::SCHEDULER::PENDING_TASKS"
# What a process faults besides, as it starts and ends.
OWN_FAULTS = 600
CPUS = sorted(os.sched_getaffinity(0))


def events(report):
    return {event["request"]: event for event in report["samples"]}


def series(recording, event):
    pictures = json.loads(rubato("plot", recording.directory, "--json", "--format=svg").stdout)
    return next(each["series"] for each in pictures["pictures"] if each["event"] == event)


def rows(recording, sql):
    result = rubato("query", recording.directory, sql, "--json")
    return [tuple(row.values()) for row in json.loads(result.stdout)]


def machine_with(sockets):
    """The variable for a machine whose sockets hold these lists of CPUs, a core for each CPU."""
    folder = Path("sys/devices/system/cpu")
    for cpus in sockets:
        for cpu in cpus:
            (folder / f"cpu{cpu}/topology").mkdir(parents=True)
            (folder / f"cpu{cpu}/topology/core_siblings_list").write_text(",".join(map(str, cpus)))
    (folder / "online").write_text(",".join(str(cpu) for cpus in sockets for cpu in cpus))
    return {"RUBATO_SYSROOT": Path.cwd()}


@pytest.fixture
def threads(build):
    return build("sampled/threads.c")


@pytest.fixture
def sde():
    if not (ctypes.util.find_library("sde") and ctypes.util.find_library("papi")):
        pytest.skip("PAPI and its libsde are not installed: run `make deps`")


def test_every_mpi_call_is_a_task(mpi, build, record):
    steps = build("sampled/steps.c", mpi=mpi)
    recording = record(mpi.launch(2, steps, 1000, 20), "--event=F1:page-faults,F10:page-faults")
    each, tenth = recording.report["samples"]
    # MPI_Init and MPI_Finalize are calls too, and a thread's end has a last sample.
    assert (each["count"], each["lost"], each["tasks"]) == (2 * 1003, 0, 1)
    assert tenth["count"] == 2 * 101
    assert 40000 <= each["total"] == tenth["total"] < 60000
    assert "rubato plot" in recording.stderr
    sql = """SELECT rank, thread, count(*), median(increase) FROM samples
             WHERE task = 'MPI_Barrier' AND request = 'F1:page-faults' GROUP BY 1, 2"""
    assert rows(recording, sql) == [(0, 0, 1000, 20), (1, 0, 1000, 20)]


def test_a_long_run_is_thinned_and_keeps_its_total(openmpi, build, record):
    command = openmpi.launch(1, build("sampled/steps.c", mpi=openmpi), 2_500_000, 0)
    hot, slow = record(command, "--event=F1:faults,F1000:faults").report["samples"]
    assert hot["count"] == pytest.approx((2**21 + 2_500_000) / 2, abs=10_000)
    assert hot["thinning"] == 2
    assert (slow["count"], slow["thinning"]) == (2501, 1)
    assert hot["total"] == slow["total"]


@pytest.mark.parametrize("preloaded", [False, True], ids=["run", "preloaded"])
def test_a_function_that_the_configuration_names_is_a_task(openmpi, build, preloaded):
    Path("a.conf").write_text("output = demo\nfunction = fill=faults\nevent = F1:faults\n")
    tasks = build("sampled/tasks.c", "-I", ROOT / "include")
    if preloaded:
        run(openmpi.launch(1, tasks), {"LD_PRELOAD": LIBRARY, "RUBATO_CONFIG": "a.conf"})
    else:
        rubato("run", "--config=a.conf", "--", tasks)
    recording = Recording(Path("demo"), 0, "", "")
    sql = "SELECT task, count(*), median(increase) FROM samples WHERE task NOT NULL GROUP BY 1"
    assert rows(recording, sql) == [("fill", 100, 30), ("halo", 100, 70)]
    (function,) = recording.report["functions"]
    assert function["events"]["faults"] == pytest.approx(3000, rel=0.01)


def test_a_region_is_a_task(build, record):
    recording = record([build("sampled/tasks.c", "-I", ROOT / "include")], "--event=F2:faults")
    sql = "SELECT count(*), median(increase) FROM samples WHERE task = 'halo'"
    assert rows(recording, sql) == [(50, 200)]


def test_samples_by_time_cover_a_thread_that_sleeps(threads, record):
    recording = record([threads, 1, 5000, 500], "--event", "F5ms:page-faults")
    (event,) = recording.report["samples"]
    assert 5000 <= event["total"] <= 5000 + OWN_FAULTS
    periods = recording.report["run"]["wall_s"] / 0.005
    assert 2 * 90 <= event["count"] + event["lost"] <= 2 * periods + 4
    sql = """SELECT median(interval_s), max(time_s) - min(time_s), sum(increase) - max(value)
             FROM samples WHERE thread = 1"""
    ((interval_s, span_s, surplus),) = rows(recording, sql)
    assert 0.004 < interval_s < 0.05 and span_s > 0.3 and surplus == 0


@pytest.mark.parametrize("how", ["exit", "close"])
def test_threads_shorter_than_the_period_are_counted_and_leave_no_descriptor(threads, record, how):
    command = [threads, 50, 200, 0, how]
    recording = record(command, "--event=F10s:page-faults", "--event=F1:minor-faults")
    for event in recording.report["samples"]:
        assert 50 * 200 <= event["total"] <= 50 * 200 + OWN_FAULTS
    assert recording.stdout == run(command).stdout


def test_a_killed_program_keeps_its_samples(threads, record):
    recording = record([threads, 1, 1000, 1800, "kill"], "--event=faults", status=-signal.SIGKILL)
    (event,) = recording.report["samples"]
    assert event["total"] >= 1000 and event["period_s"] == 0.01


def test_the_child_of_a_fork_runs_on_and_adds_nothing_of_its_parent(threads, record):
    recording = record([threads, 2, 3000, 10, "fork"], "--event=F1ms:faults,F1:faults")
    assert recording.stdout == "3\n"
    assert all(event["total"] < OWN_FAULTS for event in recording.report["samples"])


@pytest.mark.skipif(len(CPUS) < 2, reason="it takes two CPUs")
@pytest.mark.parametrize("frequency", ["F1", "F1ms"])
def test_a_socket_or_core_has_only_the_samples_taken_there(threads, record, frequency):
    places = ["S0", "S1", "C0", "C1", "S1:C0", "S2"]
    recording = record(
        ["taskset", "-c", CPUS[1], threads, 1, 2000, 20],
        *(f"--event={place}:{frequency}:faults" for place in places),
        env=machine_with([CPUS[:1], CPUS[1:]]),
    )
    found = dict(zip(places, recording.report["samples"]))
    assert [place for place in places if found[place]["count"]] == ["S1", "C1", "S1:C0"]
    assert all(found[place]["total"] >= 2000 for place in ["S1", "C1", "S1:C0"])
    assert (found["S0"]["total"], found["S0"]["unavailable"]) == (None, "no thread was found there")
    assert "its sockets are 0 to 1" in found["S2"]["unavailable"]
    assert set(series(recording, "faults")) == {f"S1:C1:{frequency}"}


def test_an_unknown_event_is_named_with_near_matches_and_never_shown_as_zero(threads, record):
    recording = record([threads, 1, 100, 20], "--event=page-fault,page-faults")
    assert "`page-fault`" in recording.stderr and "near matches: page-faults" in recording.stderr
    wrong, right = recording.report["samples"]
    assert (wrong["total"], wrong["least"], wrong["most"]) == (None, None, None)
    assert "near matches: page-faults" in wrong["unavailable"]
    assert right["total"] >= 100 and right["unavailable"] is None
    assert "not_sampled" in [warning["kind"] for warning in recording.report["warnings"]]
    text = rubato("report", recording.directory).stdout
    assert "none  F10ms:page-fault   unavailable" in text


def test_each_event_of_the_pins_example_is_sampled_or_named_with_a_reason(threads, record):
    found = events(record([threads, 1, 10, 30], "--event", PINS_EXAMPLE).report)
    assert list(found) == ["F1:PAPI_L1_ICM", "S0:C0:F10ms:PAPI_L1_DCM"]
    for event in found.values():
        assert event["count"] or (event["unavailable"] and event["total"] is None)


@pytest.mark.parametrize("wanted", [PINS_EXAMPLE, "F1ms:PAPI_L1_ICM,S0:C0:F.01s:PAPI_L1_DCM"])
def test_presets_by_task_and_by_time_share_papi(openmpi, build, record, wanted):
    shutil.copy(build("sampled/presets.c", "-shared"), "libpapi.so")
    steps = build("sampled/steps.c", mpi=openmpi)
    variables = machine_with([CPUS]) | {"LD_LIBRARY_PATH": Path.cwd()}
    command = ["taskset", "-c", CPUS[0], steps, 500, 100]
    for event in record(command, "--event", wanted, env=variables).report["samples"]:
        assert event["unavailable"] is None
        assert event["count"] > 1 and 50000 <= event["total"] < 60000


def test_a_counter_of_libsde_is_sampled(sde, build, record):
    queue = build("sampled/queue.c", "-lsde")
    recording = record([queue], f"--event={PENDING},sde:::PARSEC::SHARE,sde:::PARSEC::SHAER")
    pending, share, wrong = recording.report["samples"]
    assert (pending["least"], pending["most"], pending["total"]) == (0, 5, None)
    assert share["least"] == share["most"] == 0.25
    assert wrong["count"] == 0 and "near matches: sde:::PARSEC::SHARE" in wrong["unavailable"]
    sql = f"SELECT value FROM samples WHERE event = '{PENDING}' AND increase ORDER BY time_s"
    levels = [level for level, in rows(recording, sql)]
    top = levels.index(5)
    assert levels[:top] == sorted(levels[:top]) and levels[top:] == sorted(levels[top:])[::-1]


def test_a_library_that_python_loads_late_has_its_counters_sampled(sde, build, record):
    library = build("sampled/queue.c", "-shared", "-lsde")
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run_queue()"
    (event,) = record(["python3", "-c", script, library], "--event", PENDING).report["samples"]
    assert event["most"] == 5


def test_a_program_without_tasks_is_told_to_sample_by_time(record):
    recording = record(["sleep", "0"], "--event=F1:page-faults")
    assert "too few tasks ended; try F10ms" in rubato("report", recording.directory).stdout


def test_a_list_against_the_grammar_starts_nothing():
    result = rubato("run", "--event=F1h:faults", "--", "touch", "ran", status=2)
    assert "`F1h:faults`: F takes" in result.stderr
    assert os.listdir() == []


def test_a_configuration_of_parsec_works_as_it_is(threads):
    Path("mca-params.conf").write_bytes(
        b"\xef\xbb\xbf# PaRSEC\r\nprofile_filename = demo\r\nmca_pins = papi\r\npins_papi = 1\r\n"
        b"\r\npins_papi_event = S*:C*:F.001s:page-faults\r\nruntime_num_cores = 4\r\n"
    )
    result = rubato("run", "--config", "mca-params.conf", "--", threads, 1, 1000, 20)
    notes = [line for line in result.stderr.splitlines() if "passed over" in line]
    assert len(notes) == 1 and notes[0].endswith(": runtime_num_cores")
    assert events(report("demo"))["F1ms:page-faults"]["total"] >= 1000


def test_an_option_comes_before_a_variable_and_that_before_the_file():
    Path("a.conf").write_text("output = file\nevent = cs\ntrace = on\ntrace-ranks = 0\n")
    show = ["sh", "-c", "echo $RUBATO_EVENT $RUBATO_TRACE $RUBATO_TRACE_RANKS $RUBATO_CONFIG"]
    variables = {"RUBATO_CONFIG": "a.conf", "RUBATO_TRACE_RANKS": "1", "RUBATO_EVENT": "task-clock"}
    result = rubato("run", "-o", "option", "--event=faults", "--", *show, env=variables)
    assert result.stdout == "faults on 1\n"
    assert sorted(os.listdir()) == ["a.conf", "option"]


def test_a_wrong_configuration_starts_nothing():
    Path("a.conf").write_text("event = cs\nnonsense\n")
    result = rubato("run", "--config=a.conf", "--", "touch", "ran", status=1)
    assert "a.conf:2: expected `key = value`" in result.stderr
    assert os.listdir() == ["a.conf"]


def test_a_preloaded_job_takes_its_output_and_events_from_the_file(mpi, build):
    Path("a.conf").write_text("profile_filename = demo\npins_papi_event = F1:faults,F1:fautls\n")
    command = mpi.launch(2, build("sampled/steps.c", mpi=mpi), 10, 1)
    result = run(command, {"LD_PRELOAD": LIBRARY, "RUBATO_CONFIG": "a.conf"})
    assert events(report("demo"))["F1:faults"]["count"] == 2 * 13
    assert result.stderr.count("rubato: cannot sample `fautls`") == 1
