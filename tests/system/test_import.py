"""`rubato import`: traces with planted answers, Rubato's own exports, and EZTrace's of LAMMPS."""

import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from exchanged import MESSAGES, counts_of, dump, export, otf2_print, round_recording
from harness import RUBATO, TIMEOUT_S, report, require, rubato, run, started

# The regions of programs/exchange/scripted_otf2.c.
MAIN, SOLVE, INIT, SEND, RECV, IRECV, WAIT, IBCAST, BARRIER, FILE_WRITE, WRITE = range(11)
PARALLEL, OMP_BARRIER = 11, 12
WORLD, BACKWARDS, BETWEEN = range(3)
ANCHOR = "trace/traces.otf2"
MELT = "/usr/share/lammps/examples/melt/in.melt"


def call(location, start, end, region, *records):
    """A region from `start` to `end` microseconds. Records are lines, or tuples for its end."""
    lines = [(location, start, "enter", region)]
    for record in records:
        lines += record if isinstance(record, list) else [(location, end, *record)]
    return lines + [(location, end, "leave", region)]


@pytest.fixture(scope="module")
def write_trace(build):
    flags = run([require("pkg-config"), "--cflags", "--libs", "otf2"]).stdout.split()
    program = build("exchange/scripted_otf2.c", *flags)

    def write_trace(*lists):
        lines = (" ".join(map(str, line)) + "\n" for lines in lists for line in lines)
        Path("script").write_text("".join(lines))
        with open("script") as script:
            run([program], stdin=script)
        os.remove("script")

    return write_trace


def imported(anchor=ANCHOR):
    rubato("import", anchor, "-o", "out")
    return report("out")


def figures(rows, *keys):
    return sorted((tuple(row[key] for key in keys) for row in rows), key=str)


def test_times_functions_and_a_late_sender_come_out_as_planted(write_trace, build):
    send = call(10, 700_000, 700_010, SEND, ("send", 0, BACKWARDS, 4, 800))
    solving = call(10, 1000, 800_000, SOLVE, call(10, 2000, 750_000, SOLVE, send))
    receive = call(20, 200_000, 700_020, RECV, ("recv", 1, BACKWARDS, 4, 800))
    write_trace(
        call(10, 0, 10**6, MAIN, call(10, 0, 1000, INIT), solving),
        call(20, 0, 10**6, MAIN, call(20, 0, 1000, INIT), receive),
    )
    outcome = imported()
    assert outcome["run"]["hosts"] == ["a", "../b"] and outcome["run"]["complete"]
    assert outcome["run"]["wall_s"] == pytest.approx(1, abs=1e-6)
    assert outcome["run"]["start_unix_s"] == pytest.approx(1.7e9, abs=1e-3)
    assert figures(outcome["sites"], "call", "function", "line", "count", "bytes", "time_s") == [
        ("MPI_Init", "main", None, 2, 0, 0.002),
        ("MPI_Recv", "main", None, 1, 0, 0.50002),
        ("MPI_Send", "solve", None, 1, 800, 0.00001),
    ]
    assert figures(outcome["functions"], "name", "count", "time_s", "self_s") == [
        ("main", 2, 2.0, 1.201),
        ("solve", 2, 0.799, 0.799),
    ]
    assert outcome["efficiency"]["load_balance"] == pytest.approx(0.75, abs=0.001)
    lines = dump(build, "out")
    assert lines["message"] == [(0, 1, 4, 800)]
    ((*wait, wait_ns),) = lines["wait"]
    assert wait == ["late_sender", 1, "MPI_Recv", 0, "MPI_Send"]
    assert wait_ns == pytest.approx(500e6, abs=1e5)
    assert sorted(os.listdir()) == ["out", "trace"]


def test_what_a_trace_cannot_tell_is_unavailable(write_trace):
    write_trace(call(10, 0, 10, SEND), call(20, 0, 10, IRECV, ("post", 5)), call(12, 0, 5, SOLVE))
    assert "left out 1 of the trace's locations" in rubato("import", ANCHOR, "-o", "out").stderr
    outcome = report("out")
    assert (outcome["lost_s"], outcome["run"]["imported_from"]) == (None, "Script 1.0")
    assert figures(outcome["calls"], "function", "bytes") == [("MPI_Irecv", 0), ("MPI_Send", None)]
    assert "unended_receives" in [warning["kind"] for warning in outcome["warnings"]]
    asked = "select max(queued_s), (select bytes from sites where call = 'MPI_Send') from windows"
    assert rubato("query", "out", asked, "--csv").stdout.split()[-1] == ","
    asked = "select count(*), count(bytes) from events where call = 'MPI_Send'"
    assert rubato("query", "out", asked, "--csv").stdout.split()[-1] == "1,0"
    text = rubato("report", "out").stdout
    assert "cannot show whether" in text and "unknown" in text and "undisturbed" not in text


def test_a_slow_stretch_is_found_in_the_windows(write_trace):
    def rank(location):
        lines, now = [], 0
        while now < 6 * 10**6:
            step = 4000 if 2 * 10**6 <= now < 3 * 10**6 else 2000
            work = step if location == 20 else 2000
            lines += call(location, now + work, now + step + 10, BARRIER, ("barrier", WORLD))
            now += step + 10
        return lines

    write_trace(rank(10), rank(20))
    outcome = imported()
    (change,) = outcome["changes"]
    assert (outcome["findings"], change["ranks"]) == ([], [1])
    assert (change["start_s"], change["end_s"]) == pytest.approx((2, 3), abs=0.1)
    assert change["excess_s"] == pytest.approx(0.5, abs=0.03)


def test_requests_may_end_in_any_order_and_far_from_their_start(write_trace, build):
    def broadcasts(location, start, sent):
        filling = [call(location, 600 + i, 600 + i, SOLVE) for i in range(400)]
        return [
            call(location, start, start + 1, IBCAST, ("begin", 70)),
            call(location, start + 1, start + 2, IBCAST, ("begin", 71)),
            *filling,
            call(location, 1000, 1001, WAIT, ("ibcast", WORLD, 0, 2 * sent, 71)),
            call(location, 1001, 1002, WAIT, ("ibcast", WORLD, 0, sent, 70)),
        ]

    sends = [call(10, 2000 + i, 2001 + i, SEND, ("send", 0, BETWEEN, i, i)) for i in (1, 2)]
    posts = [call(20, 1500 + i, 1501 + i, IRECV, ("post", i)) for i in (1, 2)]
    waits = [call(20, 3000 - i, 3001 - i, WAIT, ("irecv", 0, BETWEEN, i, i, i)) for i in (2, 1)]
    write_trace(*broadcasts(10, 500, 30), *sends, *broadcasts(20, 100, 30), *posts, *waits)
    assert not imported()["warnings"]
    lines = dump(build, "out")
    assert [(e[0], e[5]) for e in lines["event"] if e[2] == "MPI_Ibcast"] == [
        (0, 30),
        (0, 60),
        (1, 0),
        (1, 0),
    ]
    assert sorted(lines["message"]) == [(0, 1, 1, 1), (0, 1, 2, 2)]


def test_threads_nested_calls_and_unwound_lines(write_trace):
    def parallel(location, start, barrier):
        waiting = call(location, barrier, start + 100, OMP_BARRIER)
        return call(location, start, start + 100, PARALLEL, waiting)

    writing = call(10, 700, 800, FILE_WRITE, [(10, 701, "write", 64)])
    writing[2:2] = call(10, 710, 790, WRITE, ("write", 64))
    unwound = [(20, 5, "context", 1), (20, 5, "send", 0, WORLD, 0, 3), (20, 9, "context_end", 1)]
    write_trace(
        call(10, 0, 900, MAIN, parallel(10, 100, 190), parallel(10, 500, 590), writing),
        parallel(11, 100, 150) + parallel(11, 500, 550),
        unwound,
    )
    assert figures(imported()["sites"], "call", "line", "count", "bytes", "time_s") == [
        ("MPI_File_write", None, 1, 64, 100e-6),
        ("MPI_Send", 25, 1, 3, 4e-6),
        ("omp barrier", 35, 2, 0, 100e-6),
        ("omp barrier", 35, 2, 0, 20e-6),
        ("omp idle", None, 2, 0, 300e-6),
    ]


def test_a_trace_that_stops_inside_a_call_is_incomplete(write_trace):
    write_trace(call(10, 0, 10, SEND), [(20, 0, "enter", MAIN), (20, 5, "enter", RECV)])
    outcome = imported()
    assert not outcome["run"]["complete"]
    assert counts_of(outcome) == {"MPI_Send": 1, "MPI_Recv": 1}


def test_an_export_comes_back_with_the_same_sites_and_messages(build, record, openmpi):
    traced = round_recording(build, record, openmpi)
    export(traced.directory, "otf2", "trace")
    outcome = imported()
    keys = "call", "function", "file", "line", "count", "bytes"
    own = [[site for site in each["sites"] if site["line"]] for each in (outcome, traced.report)]
    assert figures(own[0], *keys) == figures(own[1], *keys)
    assert counts_of(outcome) == counts_of(traced.report)
    assert ("write", 3) in figures(outcome["functions"], "name", "count")
    assert outcome["run"]["command"] == traced.report["run"]["command"]
    assert Counter(dump(build, "out")["message"]) == MESSAGES
    export("out", "otf2", "again")
    otf2_print("again/traces.otf2", "--silent")


def test_eztraces_trace_of_lammps_has_the_calls_of_our_own_recording(record, openmpi):
    if not Path(MELT).exists():
        pytest.skip("lammps-examples is not installed: run `make deps`")
    Path("in.melt").write_text(Path(MELT).read_text().replace("250", "25"))
    lammps = [require("lmp"), "-in", "in.melt", "-log", "none", "-screen", "none"]
    run(openmpi.launch(2, require("eztrace"), "-t", "openmpi", *lammps))
    theirs = imported("lmp_trace/eztrace_log.otf2")
    ours = record(openmpi.launch(2, *lammps), "--trace")
    counts = {name: count for name, count in counts_of(ours.report).items() if "MPI_" in name}
    # EZTrace starts after the one and ends before the other.
    assert counts == counts_of(theirs) | {"MPI_Init": 2, "MPI_Finalize": 2}
    (send,) = (call for call in theirs["calls"] if call["function"] == "MPI_Send")
    assert (send["count"], send["bytes"]) == ours.calls["MPI_Send"]
    lone = f"{send['count']} sends and receives have no other side"
    assert lone in export("out", "perfetto", "out.json").stderr
    for number, directory in enumerate([ours.directory, "out"]):
        export(directory, "otf2", f"{number}.otf2")
        otf2_print(f"{number}.otf2", "--silent")


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    "file, spoil, words",
    [
        ("traces.otf2", Path.unlink, "No such file"),
        ("traces.otf2", lambda path: path.write_text("words"), "as OTF2"),
        ("traces.def", Path.unlink, "definitions"),
        ("traces.def", cut_in_half, "definitions"),
        ("traces/20.evt", Path.unlink, "location 20"),
        ("traces/20.evt", cut_in_half, "location 20"),
        ("traces", shutil.rmtree, "missing"),
    ],
)
def test_a_damaged_trace_is_refused_and_leaves_nothing(write_trace, file, spoil, words):
    write_trace(call(10, 0, 1, SEND), *(call(20, i, i + 1, WAIT) for i in range(50_000)))
    spoil(Path("trace", file))
    result = rubato("import", ANCHOR, "-o", "out", status=1)
    assert words in result.stderr and result.stderr.count("\n") == 1
    assert os.listdir() == ["trace"]


def test_what_is_no_anchor_or_has_no_events_is_refused(write_trace):
    write_trace(call(12, 0, 1, SOLVE))
    assert "name its .otf2 file" in rubato("import", "trace", "-o", "out", status=1).stderr
    assert "no thread's events" in rubato("import", ANCHOR, "-o", "out", status=1).stderr
    assert "already exists" in rubato("import", ANCHOR, "-o", "trace", status=1).stderr
    assert "--help" in rubato("import", ANCHOR, status=2).stderr
    assert os.listdir() == ["trace"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "crash"])
def test_work_that_is_stopped_half_way_leaves_nothing(write_trace, ending):
    write_trace(call(10, 0, 1, SEND))
    os.remove("trace/traces.def")
    os.mkfifo("trace/traces.def")

    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [RUBATO, "import", ANCHOR, "-o", "out"]
    with started(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        deadline = time.monotonic() + TIMEOUT_S
        while not list(Path().glob(".*/out")) and time.monotonic() < deadline:
            time.sleep(0.01)
        if ending == "crash":
            child = run([require("pgrep"), "-P", process.pid]).stdout
            os.kill(int(child), signal.SIGKILL)
            assert process.wait(TIMEOUT_S) == 1 and b"Killed" in process.stderr.read()
        else:
            process.send_signal(ending)
            assert process.wait(TIMEOUT_S) == -ending
    assert os.listdir() == ["trace"]
