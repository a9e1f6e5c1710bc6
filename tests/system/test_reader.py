"""The public C reader, as a tool of someone else's uses it."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from exchanged import MESSAGES, ROUNDS, counts_of, dump, round_recording
from harness import BUILD, ROOT, line_of, require, run

ANALYSE = 1


@pytest.fixture(scope="module")
def traced(build, record, openmpi):
    return round_recording(build, record, openmpi)


def test_it_gives_every_event_message_and_wait(traced, build):
    lines = dump(build, traced.directory)
    assert lines["run"][0][1:] == (1, 1, "nan") and lines["lost"] == [(0,)]
    assert [rank for rank, _ in lines["rank"]] == [0, 1, 2]
    isend = "MPI_Isend", line_of("exchange/round.c", "isend"), 6 * ROUNDS, 606 * ROUNDS
    assert isend in lines["site"]
    events = lines["event"]
    assert Counter(event[2] for event in events if event[2] != "-") == counts_of(traced.report)
    assert events == sorted(events, key=lambda event: (event[0], event[1], event[3]))
    assert Counter(lines["message"]) == MESSAGES
    (late,) = (wait for wait in lines["wait"] if wait[2] == "MPI_Sendrecv")
    assert late[:5] == ("late_sender", 2, "MPI_Sendrecv", 1, "MPI_Send") and late[5] >= 200e6


def test_a_filter_selects_by_rank_time_and_call(traced, build):
    sends = [e for e in dump(build, traced.directory)["event"] if e[:3] == (1, 0, "MPI_Isend")]
    assert [event[5:] for event in sends] == [(101, 2), (101, 0)] * ROUNDS
    selection = 1, sends[3][3], sends[9][3], "MPI_Isend"
    assert dump(build, traced.directory, 0, *selection)["event"] == sends[3:9]


def test_a_recording_without_a_trace_gives_its_findings_and_says_what_it_lacks(build):
    shutil.copytree(ROOT / "tests/recordings/format-1/disturbed", "old")
    lines = dump(build, "old", ANALYSE)
    assert lines["finding"] == [("preempted", "rubato-noise", 1)]
    assert float(lines["run"][0][3]) == pytest.approx(0.5, abs=0.1)
    assert "--trace`" in lines["error"][0]
    assert "No such file" in " ".join(dump(build, "absent")["error"][0])
    assert "newer" in dump(build, "old", 2)["error"][0]


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "g++ -xc++ -std=c++11"])
def test_the_header_is_clean_in_c_and_cpp(compiler):
    Path("user.c").write_text(
        "#include <rubato/reader.h>\nstruct rubato_filter filter = RUBATO_EVERYTHING;\n"
    )
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    run([*compiler.split(), *strict, "-I", ROOT / "include", "-c", "user.c"])


def test_the_library_exports_what_the_header_declares_and_nothing_else():
    exported = run([require("nm"), "-Dj", "--defined-only", BUILD / "lib/librubato-reader.so"])
    header = (ROOT / "include/rubato/reader.h").read_text()
    names = exported.stdout.split()
    assert "rubato_reader_open" in names and all(f"{name}(" in header for name in names)


def test_the_example_builds_against_an_install_that_was_moved(traced):
    run([require("cmake"), "--install", BUILD, "--prefix", Path("first").resolve()])
    shutil.move("first", "moved")
    search = {"PKG_CONFIG_PATH": Path("moved/lib/pkgconfig").resolve()}
    flags = run([require("pkg-config"), "--cflags", "--libs", "rubato-reader"], search).stdout
    run([require("gcc"), ROOT / "examples/reader/longest_calls.c", *flags.split()])
    lines = run(["./a.out", traced.directory]).stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == ["rank 0", "rank 1", "rank 2"]
    assert float(lines[2].split("took ")[1].split()[0]) >= 0.2
