"""The recorder as a guest of programs that end, fork, and change their process."""

import os
import re
import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from guest import fragments, like_bare, lines, messages, needs_root, preloaded, written
from harness import BUILD, LIBRARY, Recording, line_of, require, run
from watching import wait_until

ENDINGS = "_exit _Exit quick_exit execv execve execvp execvpe execl execle execlp fexecve execveat"
WRITE_LINE = line_of("guest/writes.h", "write")


@pytest.fixture
def program(build):
    return build("guest/process.c")


@pytest.fixture(params=["run", "preloaded"])
def either(request, record):
    """Records with the helper thread, and without it."""
    return record if request.param == "run" else preloaded


@pytest.mark.parametrize("way", ENDINGS.split())
def test_nothing_is_lost_however_the_program_ends(program, record, way):
    recording = like_bare(record, [program, "end_by", way], status=3)
    assert lines(recording, "write")[WRITE_LINE] == 5
    assert recording.report["run"]["complete"]


def test_recording_goes_on_after_a_failed_exec(program, record):
    assert like_bare(record, [program, "failed_exec"]).calls["write"] == (5, 5)


def test_a_failed_exec_does_not_pass_for_the_end(program, record):
    recording = record([program, "failed_exec", "kill"], status=-signal.SIGKILL)
    assert [row["call"] for row in recording.report["unfinished"]] == [None]


def test_ranks_that_never_start_mpi_are_recorded_however_short(mpi, program, record):
    recording = record(mpi.launch(2, program, "failed_exec"))
    assert [rank["rank"] for rank in recording.report["ranks"]] == [0, 1]
    assert recording.calls["write"] == (10, 10)


def test_a_forked_child_records_its_own_calls_alone(program, build, record):
    recording = record([program, "busy_child"])
    counts = Counter()
    for each in fragments(build, recording):
        counts[each.process] += each.bytes
    assert sorted(counts.values()) == sorted([1000, written()[0] - 1000])


def test_both_sides_of_daemon_are_recorded(program, record):
    directory = record([program, "become_daemon"]).directory

    def all_is_there():
        recording = Recording(directory, 0, "", "")
        count = written()[0]
        return count > 5 and recording.calls["write"] == (count, count)

    wait_until(all_is_there)


def test_thousands_of_helper_processes_work_and_leave_no_trace(program, record):
    recording = like_bare(record, [program, "helpers"])
    assert recording.calls["write"] == (400, 400)
    assert len(recording.report["ranks"]) == 1
    assert sum(file.stat().st_size for file in recording.directory.iterdir()) < 200_000


def test_the_output_stays_where_it_was_asked_for(program):
    assert preloaded([program, "wander"]).calls["write"] == written()
    assert not os.listdir("elsewhere")


def test_a_program_that_takes_every_descriptor_finds_only_its_own_bytes(program, either):
    assert either([program, "take_descriptors"]).calls["write"] == written()
    assert set(Path("written").read_text()) == {"x"}


def test_namespaces_that_need_a_single_thread_can_be_entered(program, record):
    assert like_bare(record, [program, "new_namespaces"]).calls["write"] == (5, 5)


@needs_root
def test_recording_goes_on_after_setuid(program, record):
    assert record([program, "drop_root"]).calls["write"] == written()


@needs_root
def test_without_a_helper_setuid_costs_the_rest_and_one_message(program):
    (message,) = messages(preloaded([program, "drop_root"]).stderr)
    assert "Permission denied" in message


@needs_root
def test_an_ordinary_user_records_and_reads(program):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        run([require("cmake"), "--install", BUILD, "--prefix", home])
        shutil.copy(program, home)
        nobody = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": home}
        run(["bin/rubato", "run", "-o", "out", "--", "./process", "failed_exec"], **nobody)
        assert '"write"' in run(["bin/rubato", "report", "out", "--json"], **nobody).stdout
        assert lines(Recording(Path(home, "out"), 0, "", ""), "write") == {WRITE_LINE: 5}


@pytest.mark.parametrize("blocks", [0, 1])
def test_a_file_size_limit_costs_one_message(build, blocks):
    # The program writes no file, and its standard error is a pipe, which has no limit.
    script = f'(ulimit -f {blocks}; LD_PRELOAD="$1" "$0" busy; echo status $?) 2>&1 | cat'
    os.symlink("/dev/null", "written")
    command = ["sh", "-c", script, build("guest/process.c"), LIBRARY]
    message, status = run(command, env={"RUBATO_OUTPUT": "out"}).stdout.splitlines()
    assert "File too large" in message and status == "status 0"


@pytest.mark.parametrize(
    "options, cause", [("size=4k", "No space left"), ("ro", "Read-only file system")]
)
def test_a_full_or_read_only_disk_costs_one_message(program, options, cause):
    private = [require("unshare"), "--map-root-user", "--mount"]
    if run([*private, "true"], status=None).returncode:
        pytest.skip("this machine allows no user namespace, in which to mount a small disk")
    os.mkdir("disk")
    script = f'mount -t tmpfs -o {options} none disk && LD_PRELOAD="$1" exec "$0" busy'
    result = run([*private, "sh", "-c", script, program, LIBRARY], env={"RUBATO_OUTPUT": "disk/r"})
    (message,) = result.stderr.splitlines()
    assert message.startswith("rubato:") and cause in message


def test_an_output_that_cannot_be_made_costs_a_whole_job_one_message(mpi, build):
    command = mpi.launch(2, build("mpi/ring.cpp", mpi=mpi))
    recording = preloaded(command, "missing/out")
    assert recording.stdout == run(command).stdout
    (message,) = recording.stderr.splitlines()
    assert message.startswith("rubato:") and "No such file" in message


def test_a_file_system_that_never_answers_does_not_keep_the_program(program, record):
    # Opening a pipe that nobody reads blocks for good.
    script = 'mkfifo "$RUBATO_OUTPUT/$(uname -n).host.blocks" && exec "$0" busy'
    record(["sh", "-c", script, program])
    assert written()[0] > 0


def test_the_output_is_only_appended_to_and_never_mapped_or_locked(program):
    trace = [require("strace"), "-f", "-y", "-o", "trace", "-e", "trace=desc"]
    if run([*trace, "true"], status=None).returncode:
        pytest.skip("this machine does not allow ptrace")
    settings = ["-E", f"LD_PRELOAD={LIBRARY}", "-E", "RUBATO_OUTPUT=out", "-E", "RUBATO_FINISHES=1"]
    os.symlink("/dev/null", "written")
    run([*trace, "--seccomp-bpf", *settings, program, "busy"])
    calls = re.findall(r"^\d+ +(\w+)\(.*/out/", Path("trace").read_text(), re.MULTILINE)
    assert set(calls) == {"openat", "write", "close"}
    assert len(os.listdir("out")) == 2


def test_the_programs_thread_does_none_of_the_recorders_writing(program, record):
    recording = record([program, "count_writes"])
    if not recording.stdout:
        pytest.skip("this kernel does not count each thread's system calls")
    assert int(recording.stdout.split()[1]) == written()[0]
    assert recording.calls["write"] == written()


def test_a_preloaded_recording_has_names_after_the_program_is_gone(program):
    shutil.copy(program, "copy")
    recording = preloaded(["./copy", "watch_children"])
    os.remove("copy")
    assert lines(recording, "write") == {WRITE_LINE: written()[0]}


def test_the_reader_gets_no_preload_and_no_descriptor(program, tmp_path):
    reader = tmp_path / "libexec/rubato/rubato-read"
    reader.parent.mkdir(parents=True)
    reader.write_text('#!/bin/sh\nopen=$(ls -l /proc/$$/fd)\necho "$*|$LD_PRELOAD|$open" >told\n')
    reader.chmod(0o755)
    os.mkdir("lib")
    shutil.copy(LIBRARY, "lib")
    os.symlink("lib/librubato.so", "link.so")
    recording = preloaded([program, "watch_children"], env={"LD_PRELOAD": "./link.so"})
    arguments, preload, descriptors = Path("told").read_text().split("|")
    assert (arguments, preload) == (f"finish --quiet {recording.directory}", "")
    assert descriptors.count("/dev/null") == 3 and "written" not in descriptors
