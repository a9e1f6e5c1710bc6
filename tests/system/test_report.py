"""`rubato report` and `rubato export`, as users and their scripts meet them."""

import json
import os
import pty
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, RUBATO, require, rubato, run, started

CONTRACT = {
    "run": {"command", "start_unix_s", "wall_s", "complete", "ranks", "hosts", "energy_j"},
    "efficiency": {"parallel", "load_balance", "communication"},
    "calls": {"function", "count", "bytes", "time_s"},
    "sites": {"call", "function", "file", "line", "module", "count", "time_s"},
}


@pytest.fixture(scope="module")
def job(openmpi, build, record, tmp_path_factory):
    """Two ranks, for a little over two seconds."""
    program = build("mpi/stepper.c", mpi=openmpi)
    script = '(until [ -e ready ]; do sleep 0.1; done; sleep 2; touch done) & exec "$@"'
    command = ["sh", "-c", script, "sh", *openmpi.launch(2, program, "compute")]
    return record(command, cwd=tmp_path_factory.mktemp("job"))


def test_the_json_has_the_promised_keys(job):
    report = job.report
    lists = {"findings", "changes", "warnings", "functions", "regions", "unfinished"}
    assert {"format", "coverage", "lost_s", *CONTRACT, *lists} <= report.keys()
    for key, members in CONTRACT.items():
        assert members <= (report[key][0] if isinstance(report[key], list) else report[key]).keys()
    assert (report["format"], report["run"]["ranks"], report["run"]["complete"]) == (1, 2, True)


def test_the_manual_names_every_key_of_the_json():
    source = "".join(
        (ROOT / "src/views" / name).read_text() for name in ("json.c", "json_values.h")
    )
    keys = set(re.findall(r'\{\s*"(\w+)",', source))
    assert "lost_s" in keys
    assert keys <= set(re.findall(r"`(\w+)`", (ROOT / "docs/report.md").read_text()))


def test_the_run_ends_with_a_verdict_of_three_lines(job):
    lines = job.stderr.splitlines()[-3:]
    assert all(line.startswith("rubato: ") for line in lines)
    assert lines[2].endswith(f"rubato report {job.directory}")


def test_efficiency_follows_from_the_times_of_the_ranks(job):
    useful = [rank["compute_s"] + rank["io_s"] for rank in job.report["ranks"]]
    efficiency = job.report["efficiency"]
    assert efficiency["load_balance"] == pytest.approx(sum(useful) / 2 / max(useful))
    product = efficiency["load_balance"] * efficiency["communication"]
    assert efficiency["parallel"] == pytest.approx(product)


def test_without_a_directory_the_newest_recording_is_read():
    for word in "older", "newer":
        rubato("run", "--", "echo", word)
    assert json.loads(rubato("report", "--json").stdout)["run"]["command"] == ["echo", "newer"]


@pytest.mark.parametrize("command", [["report"], ["export", "--to", "vapro", "-o", "logs"]])
def test_what_is_no_recording_is_refused_with_the_cause(command):
    Path("empty").mkdir()
    Path("file").touch()
    for name, cause in ("absent", "No such file"), ("empty", "recording"), ("file", "directory"):
        result = rubato(*command, name, status=1)
        assert name in result.stderr and cause in result.stderr and not result.stdout
    assert "recording" in rubato(*command, status=1).stderr
    assert not Path("logs").exists()


@pytest.mark.parametrize(
    "words", [["report", "a", "b"], ["report", "--xml"], ["export"], ["export", "--to", "x", "-oy"]]
)
def test_wrong_usage_exits_with_2(words):
    assert "--help" in rubato(*words, status=2).stderr


def test_words_of_the_command_stay_text():
    word = os.fsdecode(b"\x1b[2J\x9b\n\xff\"'")
    rubato("run", "-o", "odd", "--", "true", word)
    text = rubato("report", "odd").stdout
    assert "[2J" in text and all(letter.isprintable() or letter == "\n" for letter in text)
    command = json.loads(rubato("report", "odd", "--json").stdout)["run"]["command"]
    assert command[1].startswith("\x1b[2J") and command[1].endswith("\"'")


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals_that_want_it(job, no_color, coloured):
    assert "\x1b" not in rubato("report", job.directory).stdout
    screen, terminal = pty.openpty()
    with started([RUBATO, "report", job.directory], {"NO_COLOR": no_color}, stdout=terminal):
        shown = b""
        while b"lost" not in shown.lower():
            shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert (b"\x1b" in shown) == coloured


def test_a_report_that_cannot_be_written_fails(job):
    script = 'exec "$0" report "$1" >/dev/full'
    assert "No space" in run(["sh", "-c", script, RUBATO, job.directory], status=1).stderr


def test_vapros_logs_have_a_speed_for_each_second_and_the_exact_counts(job):
    rubato("export", job.directory, "--to", "vapro", "-o", "logs")
    names = {f"log{log}_{rank}.txt" for log in (2, 3) for rank in (0, 1)}
    assert set(os.listdir("logs")) == names
    calls = 0
    for name in names:
        head, summary, counts, *speeds = Path("logs", name).read_text().splitlines()
        assert int(head.split()[1]) == len(speeds) == int(job.report["run"]["wall_s"])
        assert json.loads(summary)["vertex_cnt"] == len(json.loads(counts))
        assert all(float(speed) == -0.005 or 0 < float(speed) <= 1 for speed in speeds)
        calls += sum(json.loads(counts).values())
    assert calls == 2 * sum(count for count, _ in job.calls.values())


def test_an_export_replaces_nothing(job):
    Path("logs").mkdir()
    Path("logs/mine").write_text("kept")
    result = rubato("export", job.directory, "--to", "vapro", "-o", "logs", status=1)
    assert "already exists" in result.stderr
    assert (os.listdir(), os.listdir("logs")) == (["logs"], ["mine"])


def test_an_install_works_after_it_is_moved_and_has_a_page_for_each_subcommand():
    run([require("cmake"), "--install", BUILD, "--prefix", Path("first").resolve()])
    shutil.move("first", "moved")
    run(["moved/bin/rubato", "run", "-o", "job", "--", "cat", "/dev/null"])
    assert json.loads(run(["moved/bin/rubato", "report", "job", "--json"]).stdout)["calls"]
    commands = re.findall(r"^  ([a-z]+)  ", rubato("--help").stdout, flags=re.M)
    pages = {"rubato.1", *(f"rubato-{command}.1" for command in commands)}
    assert set(os.listdir("moved/share/man/man1")) == pages
