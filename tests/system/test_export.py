"""`rubato export` of a trace: each format is read back and held against what the program did."""

import json
import os
import re
import resource
import shutil
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from exchanged import (
    MESSAGES,
    REGION,
    ROUNDS,
    counts_of,
    export,
    otf2_print,
    otf2_records,
    round_recording,
)
from harness import ROOT, line_of
from querying import values

FORMATS = ["otf2", "perfetto", "paraver", "vapro"]
SOURCE = "exchange/round.c"
REGIONS = Counter({r'late "one"\x0a': 3, "write": 3})


@pytest.fixture(scope="module")
def traced(build, record, openmpi):
    return round_recording(build, record, openmpi)


def field(record, name):
    return int(re.search(rf"{name}: (\d+)", record.text)[1])


def region_of(record):
    return re.match(r'Region: "(.*)" <', record.text)[1]


def first_threads(anchor):
    """The rank of each location that is one."""
    members = re.search(r"COMM_LOCATIONS.*", otf2_print(anchor, "-G"))[0].split("Members")[1]
    return {int(location): rank for rank, location in enumerate(re.findall(r"<(\d+)>", members))}


def assert_regions_nest(records):
    stacks = defaultdict(list)
    for record in records:
        if record.kind == "ENTER":
            stacks[record.location].append(region_of(record))
        elif record.kind == "LEAVE":
            assert stacks[record.location].pop() == region_of(record)
    assert stacks and not any(stacks.values())


def test_otf2_has_every_call_and_both_ends_of_every_message(traced):
    export(traced.directory, "otf2", "out")
    records, ranks = otf2_records("out/traces.otf2"), first_threads("out/traces.otf2")
    assert_regions_nest(records)
    entered = Counter(region_of(record) for record in records if record.kind == "ENTER")
    assert entered == Counter(counts_of(traced.report)) + REGIONS
    sent, received = Counter(), Counter()
    for record in records:
        if record.kind in ("MPI_SEND", "MPI_ISEND"):
            ends = ranks[record.location], field(record, "Receiver")
            sent[*ends, field(record, "Tag"), field(record, "Length")] += 1
        elif record.kind in ("MPI_RECV", "MPI_IRECV"):
            ends = field(record, "Sender"), ranks[record.location]
            received[*ends, field(record, "Tag"), field(record, "Length")] += 1
    assert sent == received == MESSAGES
    isend = next(record for record in records if '"MPI_Isend"' in record.text)
    assert f'round.c:{line_of(SOURCE, "isend")}"' in isend.text and '"pass_on"' in isend.text


def test_otf2_ends_each_request_as_what_it_began_as(traced):
    export(traced.directory, "otf2", "out")
    endings = {
        "MPI_ISEND": "MPI_ISEND_COMPLETE",
        "MPI_IRECV_REQUEST": "MPI_IRECV",
        "NON_BLOCKING_COLLECTIVE_REQUEST": "NON_BLOCKING_COLLECTIVE_COMPLETE",
    }
    awaited, ended = {}, 0
    for record in otf2_records("out/traces.otf2"):
        if record.kind in endings:
            assert (record.location, field(record, "Request")) not in awaited
            awaited[record.location, field(record, "Request")] = endings[record.kind]
        elif record.kind in endings.values():
            assert awaited.pop((record.location, field(record, "Request"))) == record.kind
            ended += 1
    assert (awaited, ended) == ({}, 3 * (4 * ROUNDS + 1))


def test_otf2_knows_the_root_and_members_of_a_collective(traced):
    export(traced.directory, "otf2", "out")
    records, ranks = otf2_records("out/traces.otf2"), first_threads("out/traces.otf2")
    definitions = otf2_print("out/traces.otf2", "-G")

    def seen(operation):
        for record in records:
            if f"Operation: {operation}," in record.text:
                name = re.search(r'Communicator: (".*?")', record.text)[1]
                members = re.search(rf"^GROUP.*Name: {name}.*", definitions, re.M)[0]
                members = [int(rank) for rank in re.findall(r"(\d+) \(", members)]
                yield ranks[record.location], field(record, "Root"), field(record, "Sent"), members

    everyone = [0, 1, 2]
    assert sorted(seen("BCAST")) == [(0, 2, 0, everyone), (1, 2, 0, everyone), (2, 2, 40, everyone)]
    assert sorted(seen("REDUCE")) == [(0, 0, 8, [0]), (1, 1, 8, [1, 2]), (2, 1, 8, [1, 2])]


def test_otf2_of_threads_without_mpi_with_regions_that_overlap(build, record):
    threads = record([build("guest/threads.c"), "waits"], "--trace")
    export(threads.directory, "otf2", "threads.otf2")
    entered = [record for record in otf2_records("threads.otf2") if record.kind == "ENTER"]
    assert Counter(map(region_of, entered)) == counts_of(threads.report)
    assert len({record.location for record in entered}) > 1
    marking = build("zones/regions.c", "-I", ROOT / "include")
    export(record([marking, "untidy"], "--trace").directory, "otf2", "untidy.otf2")
    assert_regions_nest(otf2_records("untidy.otf2"))


def perfetto(directory, *options):
    """The events by phase, with exact times, and the rank of each process."""
    export(directory, "perfetto", "out.json", *options)
    phases = defaultdict(list)
    for event in json.loads(Path("out.json").read_text(), parse_float=Decimal)["traceEvents"]:
        phases[event["ph"]].append(event)
    names = {e["pid"]: e["args"]["name"] for e in phases["M"] if e["name"] == "process_name"}
    return phases, {pid: int(name.split()[1]) for pid, name in names.items() if name != "findings"}


def calls_in(phases):
    return [event for event in phases["X"] if event["cat"] in ("mpi", "io", "threads")]


def test_perfetto_has_every_call_and_a_flow_from_slice_to_slice_for_every_message(traced):
    phases, ranks = perfetto(traced.directory)
    calls = calls_in(phases)
    assert Counter(call["name"] for call in calls) == counts_of(traced.report)

    def around(flow):
        own = (call for call in calls if call["tid"] == flow["tid"])
        (call,) = (call for call in own if call["ts"] <= flow["ts"] < call["ts"] + call["dur"])
        return call

    ends = {end["id"]: end for end in phases["f"]}
    flows = Counter()
    for start in phases["s"]:
        end = ends.pop(start["id"])
        assert start["ts"] <= end["ts"] and end["bp"] == "e"
        assert around(end)["name"] in ("MPI_Waitall", "MPI_Recv", "MPI_Sendrecv")
        flows[ranks[start["pid"]], ranks[end["pid"]], around(start)["args"].get("bytes", 0)] += 1
    assert not ends
    assert flows == {(a, b, size): count for (a, b, _, size), count in MESSAGES.items()}


def test_perfetto_nests_a_wait_in_its_call_and_that_in_its_region(traced):
    phases, ranks = perfetto(traced.directory)
    (call,) = (event for event in phases["X"] if event["name"] == "MPI_Sendrecv")
    own = [event for event in phases["X"] if event["tid"] == call["tid"]]
    (region,) = (event for event in own if event["name"] == REGION)
    (wait,) = (event for event in own if event["cat"] == "wait" and event["ts"] == call["ts"])
    assert region["ts"] <= call["ts"] and call["ts"] + call["dur"] <= region["ts"] + region["dur"]
    assert (wait["name"], wait["args"]["late_rank"]) == ("late_sender", 1)
    assert 200_000 <= wait["dur"] <= call["dur"]
    assert wait["args"]["late_site"] == f"main, round.c:{line_of(SOURCE, 'late')}"


def test_ranks_and_time_select_calls_and_the_messages_between_them(traced):
    everything, ranks = perfetto(traced.directory)
    os.remove("out.json")
    starts = sorted(call["ts"] for call in calls_in(everything) if call["name"] == "MPI_Isend")
    first, end = starts[10], starts[-10]
    time = f"{first / 10**6:f}-{end / 10**6:f}"
    part, kept = perfetto(traced.directory, "--ranks", "0,2-9", "--time", time)
    assert sorted(kept.values()) == [0, 2]
    wanted = [c for c in calls_in(everything) if ranks[c["pid"]] != 1 and first <= c["ts"] < end]
    assert calls_in(part) == wanted
    assert part["s"] and {flow["pid"] for flow in part["s"] + part["f"]} == set(kept)
    export(traced.directory, "otf2", "part", "--ranks", "1", "--time", time)
    assert_regions_nest(otf2_records("part/traces.otf2"))


def paraver_labels(path):
    """The label of each value, by the type of event."""
    return {
        int(kind): {int(value): label for value, label in re.findall(r"(\d+) +(.*)", values)}
        for kind, values in re.findall(
            r"EVENT_TYPE\n0 +(\d+) .*\n(?:VALUES\n)?((?:.+\n)*)", Path(path).read_text()
        )
    }


def test_paraver_has_sorted_records_with_labels_for_every_call_and_message(traced):
    export(traced.directory, "paraver", "run.prv")
    assert sorted(os.listdir()) == ["run.pcf", "run.prv", "run.row"]
    header, *lines = Path("run.prv").read_text().splitlines()
    shape = r"#Paraver \(\d\d/\d\d/\d+ at \d\d:\d\d\):(\d+)_ns:1\((\d+)\):1:3\(((?:\d+:1,?){3})\)"
    length, cpus, tasks = re.fullmatch(shape, header).groups()
    assert sum(int(task.split(":")[0]) for task in tasks.split(",")) == int(cpus)
    assert f"LEVEL THREAD SIZE {cpus}\nrank 0 thread 0\n" in Path("run.row").read_text()
    records = [[int(number) for number in line.split(":")] for line in lines]
    times = [record[5] for record in records]
    assert times == sorted(times) and times[-1] <= int(length)

    labels = paraver_labels("run.pcf")
    assert (labels[50000001][3], labels[50000002][9]) == ("MPI_Isend", "MPI_Reduce")
    calls, depths, messages, reached = Counter(), Counter(), Counter(), {}
    for kind, cpu, _, task, _, time, *rest in records:
        if kind == 1:
            assert reached.setdefault(cpu, time) == time < rest[0]
            reached[cpu] = rest[0]
        elif kind == 2:
            depths[cpu] += 1 if rest[1] else -1
            calls[labels[rest[0]][rest[1]]] += rest[1] > 0
            assert all(event in labels for event in rest[::2])
        else:
            assert time <= rest[6]
            messages[task - 1, rest[3] - 1, rest[8], rest[7]] += 1
    assert +calls == Counter(counts_of(traced.report)) + REGIONS
    assert not any(depths.values())
    assert messages == MESSAGES


def test_vapros_event_logs_have_every_execution_under_its_edge(traced):
    export(traced.directory, "vapro", "logs", "--ranks", "1")
    assert sorted(os.listdir("logs")) == [f"log{log}_1.txt" for log in range(4)]
    computations, calls = (
        json.loads(Path(f"logs/log{log}_1.txt").read_text())["edge"] for log in (0, 1)
    )
    counts = json.loads(Path("logs/log2_1.txt").read_text().splitlines()[2])
    assert all(len(edge["value"]) == counts[str(edge["info"][1])] for edge in calls)
    (isend,) = (edge for edge in calls if edge["value"][0][1] == 217)
    assert [row[2:5] for row in isend["value"]] == [[101, 2, "T"], [101, 0, "T"]] * ROUNDS
    assert isend["ccnt"] == 2 and {len(row) for row in isend["value"]} == {20}
    (before,) = (edge for edge in computations if edge["info"][1] == isend["info"][1])
    for computation, call in zip(before["value"], isend["value"], strict=True):
        assert computation[5] == pytest.approx(call[5] - call[6], abs=1e-10)
    assert max(row[6] for edge in computations for row in edge["value"] if row[1] == 2) >= 0.2


def test_the_marks_of_regions_are_not_taken_for_calls(traced):
    calls = counts_of(traced.report)
    marks = {f"{edge} of {name}": 3 for edge in ("start", "end") for name in (REGION, "write")}
    assert dict(values(traced, "SELECT call, count(*) FROM events GROUP BY 1")) == {
        **calls,
        **marks,
    }
    for sql in "SELECT call, count FROM calls", "latency":
        assert {row[0]: row[1] for row in values(traced, sql)} == calls
    export(traced.directory, "vapro", "logs")
    edges = [json.loads(log.read_text())["edge"] for log in Path("logs").glob("log1_*")]
    assert sum(len(edge["value"]) for rank in edges for edge in rank) == sum(calls.values())


@pytest.mark.parametrize("form", FORMATS[:3])
def test_a_recording_without_a_trace_says_how_to_get_one(form):
    result = export(ROOT / "tests/recordings/format-1/counted", form, "out", status=1)
    assert "rubato run --trace" in result.stderr and not os.listdir()


@pytest.mark.parametrize(
    "form, output, mine",
    [
        ("perfetto", "out.json", "out.json"),
        ("paraver", "out.prv", "out.row"),
        ("otf2", "out.otf2", "out.def"),
        ("otf2", "out.otf2", "out"),
        ("otf2", "out", "out"),
    ],
)
def test_nothing_of_the_users_is_replaced(traced, form, output, mine):
    Path(mine).write_text("kept")
    assert f"{mine} already exists" in export(traced.directory, form, output, status=1).stderr
    assert (os.listdir(), Path(mine).read_text()) == ([mine], "kept")


@pytest.mark.parametrize("form", FORMATS)
def test_a_full_disk_leaves_nothing_behind(traced, form):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    result = export(traced.directory, form, "out", status=1, preexec_fn=limit)
    assert "cannot write out" in result.stderr and "large" in result.stderr
    assert not os.listdir()


@pytest.mark.parametrize(
    "options, status, words",
    [
        (["--ranks", "x"], 2, "0-3,8"),
        (["--time", "5-1"], 2, "rising"),
        (["--ranks", "7"], 1, "none of the ranks 7"),
        (["-o", "absent/out"], 1, "absent/out: No such file"),
        (["-o", "out/"], 1, "names a directory"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(traced, options, status, words):
    assert words in export(traced.directory, "perfetto", "out", *options, status=status).stderr
    assert not os.listdir()


@pytest.mark.parametrize("form", FORMATS)
def test_the_events_that_a_damaged_trace_lacks_are_counted(traced, form):
    shutil.copytree(traced.directory, "copy")
    (file,) = Path("copy").glob("*.trace")
    file.write_bytes(file.read_bytes()[:-50])
    assert re.search(r"\d+ events are damaged or missing", export("copy", form, "out").stderr)
    if form == "otf2":
        assert_regions_nest(otf2_records("out/traces.otf2"))
