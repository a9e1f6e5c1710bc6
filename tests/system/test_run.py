"""`rubato run` starts any command and stays out of its way."""

import os
import platform
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, LIBRARY, RUBATO, report, rubato, run, started


def recordings():
    return [claim.parent for claim in Path().glob("*/run.id")]


def executable(name, content):
    Path(name).write_bytes(content)
    Path(name).chmod(0o755)
    return f"./{name}"


def install(prefix):
    for part in "bin", "lib", "libexec":
        shutil.copytree(BUILD / part, prefix / part)
    return prefix / "bin" / "rubato"


def test_input_output_and_exit_status_are_the_programs():
    Path("input").write_text("one\ntwo\n")
    with open("input") as source:
        result = rubato("run", "--", "sh", "-c", "cat; exit 7", stdin=source, status=7)
    assert result.stdout == "one\ntwo\n"
    assert result.stderr != ""


def test_arguments_arrive_unchanged_and_are_recorded():
    command = ["printf", "%s|", "", "-o", "--", "two words", "$HOME"]
    assert rubato("run", "-o", "out", "--", *command).stdout == "|-o|--|two words|$HOME|"
    assert report("out")["run"]["command"] == command


def test_the_program_has_the_descriptors_of_a_bare_run():
    command = ["ls", "/proc/self/fd"]
    bare = run(command).stdout.split()
    assert rubato("run", "--", *command, env={"RUBATO_OFF": 1}).stdout.split() == bare
    assert rubato("run", "--", "env", "-i", *command).stdout.split() == bare


def test_a_reader_sees_the_program_close_its_output():
    command = [RUBATO, "run", "--", "sh", "-c", "exec >&-; read line"]
    with started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.read() == b""
        assert process.poll() is None


def test_each_run_gets_a_recording_named_after_the_command():
    for _ in range(2):
        rubato("run", "--", "true")
    assert [name.match("true-*.rubato") for name in recordings()] == [True, True]


@pytest.mark.parametrize("words", [[], ["--"], ["true"], ["-o", "", "--", "true"], ["--what"]])
def test_wrong_usage_is_status_2(words):
    assert rubato("run", *words, status=2).stderr != ""
    assert os.listdir() == []


@pytest.mark.parametrize(
    "command, status, cause",
    [
        ("no-such-command", 127, "command not found"),
        ("./missing", 127, "No such file"),
        ("orphan", 127, "put ./ before"),
        ("./orphan", 127, "interpreter"),
        ("./text", 126, "is it executable"),
        ("/", 126, "directory"),
    ],
)
def test_a_command_that_cannot_start_is_explained_and_leaves_no_recording(command, status, cause):
    executable("orphan", b"#!/no/such/interpreter\n")
    Path("text").touch()
    result = rubato("run", "--", command, status=status, env={"PATH": "/usr/bin:/bin"})
    assert cause in result.stderr
    assert sorted(os.listdir()) == ["orphan", "text"]


def test_a_script_with_no_first_line_runs_as_in_a_shell():
    assert rubato("run", "--", executable("script", b"echo ran\n")).stdout == "ran\n"


def test_off_records_nothing():
    env = {"RUBATO_OFF": 1, "LD_PRELOAD": ""}
    result = rubato("run", "--", "printenv", "LD_PRELOAD", env=env)
    assert (result.stdout, result.stderr, os.listdir()) == ("\n", "", [])


def test_a_run_inside_a_run_joins_it_unless_it_names_an_output():
    rubato("run", "-o", "outer", "--", RUBATO, "run", "--", "true")
    assert recordings() == [Path("outer")]
    rubato("run", "-o", "second", "--", RUBATO, "run", "-o", "inner", "--", "true")
    assert report("inner")["run"]["command"] == ["true"]


def test_the_users_preload_stays_and_the_recorder_is_there_once():
    env = {"LD_PRELOAD": f"libm.so.6 {LIBRARY}"}
    assert rubato("run", "--", "printenv", "LD_PRELOAD", env=env).stdout == f"{LIBRARY}:libm.so.6\n"


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_runs_with_a_message(build, record, flag):
    recording = record([build("greeting.c", flag)], status=3)
    assert recording.stdout == "hello\n"
    assert "statically linked" in recording.stderr
    assert b"statically linked" in (recording.directory / "launch.blocks").read_bytes()


def test_a_static_program_behind_a_launcher_gets_the_message_too(mpi, build, record):
    recording = record(mpi.launch(1, build("greeting.c", "-static")), status=3)
    assert "statically linked" in recording.stderr


def test_a_setuid_program_runs_with_a_message(build, record):
    if os.geteuid() != 0 or os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("making a setuid program takes root and a file system that allows it")
    program = executable("setuid", build("greeting.c").read_bytes())
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    recording = record([program], status=3)
    assert recording.stdout == "hello\n"
    assert "setuid" in recording.stderr


def test_a_32_bit_program_runs_with_a_message(record):
    if platform.machine() != "x86_64":
        pytest.skip("the program is x86 machine code")
    base, headers = 0x8048000, 84
    exit_3 = bytes.fromhex("b801000000 bb03000000 cd80")
    size = headers + len(exit_3)
    elf = b"\x7fELF\1\1\1".ljust(16, b"\0")
    elf += struct.pack("<2H5I6H", 2, 3, 1, base + headers, 52, 0, 0, 52, 32, 1, 0, 0, 0)
    elf += struct.pack("<8I", 1, 0, base, base, size, size, 5, 4096)
    program = executable("narrow", elf + exit_3)
    try:
        run([program], status=3)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    assert "32-bit" in record([program], status=3).stderr


def test_a_program_built_with_address_sanitizer_starts(build, record):
    assert record([build("greeting.c", "-fsanitize=address")], status=3).stdout == "hello\n"


@pytest.mark.parametrize("name", ["a b", "a:b$LIB"])
def test_an_install_works_from_a_path_that_preloading_cannot_hold(name, openmpi, build, tmp_path):
    command = openmpi.launch(2, build("launched.c", mpi=openmpi))
    env = {"XDG_CACHE_HOME": tmp_path / "cache"}
    result = run([install(tmp_path / name), "run", "-o", "out", "--", *command], env=env)
    assert "ld.so" not in result.stderr
    assert report("out")["run"]["ranks"] == 2


@pytest.mark.parametrize("reader", [None, b"#!/bin/sh\necho noise; kill -KILL $$\n"])
def test_a_broken_reader_changes_neither_status_nor_output(reader, tmp_path):
    program = install(tmp_path / "prefix")
    os.remove("prefix/libexec/rubato/rubato-read")
    if reader:
        executable("prefix/libexec/rubato/rubato-read", reader)
    assert run([program, "run", "--", "sh", "-c", "echo mine; exit 5"], status=5).stdout == "mine\n"
