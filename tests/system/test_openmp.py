"""OpenMP under GCC's runtime and LLVM's, which also runs GCC's code."""

import shutil
import sys
from pathlib import Path

import pytest

from guest import CALL_THREAD_WAIT, fragments, like_bare, lines
from harness import line_of, require, run

SOURCE = "guest/openmp.c"
SHARES = 3 * 50
NAP_NS = 100_000_000


def library_of(compiler, name):
    return Path(run([require(compiler), f"-print-file-name={name}"]).stdout.strip()).resolve()


@pytest.fixture(params=["gcc", "clang", "gcc_on_llvm"])
def runtime(request):
    return request.param


@pytest.fixture
def program(runtime, build):
    if runtime == "gcc_on_llvm":
        return build(SOURCE, "-O2", "-fopenmp", library_of("clang", "libomp.so.5"))
    return build(SOURCE, "-O2", "-fopenmp", compiler=runtime)


def test_every_share_and_barrier_is_counted_at_its_line(program, runtime, record):
    recording = like_bare(record, [program, "regions"])
    region, barrier = line_of(SOURCE, "region"), line_of(SOURCE, "barrier")
    if runtime == "gcc_on_llvm":  # OMPT gives the call, to which GCC gives an earlier line
        (region,) = set(lines(recording, "omp parallel")) & set(range(region - 2, region + 1))
    assert lines(recording, "omp parallel") == {region: SHARES}
    barriers = lines(recording, "omp barrier")
    assert barriers.pop(barrier) == SHARES
    # The two workers may still be in the last one as the program ends.
    assert list(barriers) == [region] and SHARES - 2 <= barriers[region] <= SHARES
    assert not [call for call in recording.calls if call.startswith("pthread")]
    assert recording.report["run"]["threads"] == 3


@pytest.mark.parametrize("case, shares", [("loops", 6 * 3), ("nested", 3 + 3 * 2)])
def test_every_kind_of_region_computes_what_it_does_bare(program, record, case, shares):
    assert like_bare(record, [program, case]).calls["omp parallel"] == (shares, 0)


def test_calls_inside_a_region_are_recorded(program, record):
    recording = like_bare(record, [program, "writes"])
    assert lines(recording, "write") == {line_of("guest/writes.h", "write"): SHARES}


@pytest.mark.parametrize("policy", ["active", "passive"])
def test_a_worker_with_nothing_to_do_is_waiting(program, build, record, policy):
    recording = record([program, "uneven"], env={"OMP_WAIT_POLICY": policy})
    of_workers = [each for each in fragments(build, recording) if each.lane > 0]
    waits = [each for each in of_workers if each.kind == CALL_THREAD_WAIT and not each.source]
    # Both wait while the first thread naps alone, and one also while the other naps.
    assert sum(each.time_ns for each in waits) > 2.1 * NAP_NS
    assert sum(each.time_ns for each in of_workers if each.source == "omp parallel") > 0.9 * NAP_NS
    assert not [call for call in recording.calls if call.startswith("pthread")]


def test_tasks_that_run_in_a_barrier_are_work(program, build, record):
    recording = like_bare(record, [program, "tasks"])
    assert sum(each.time_ns for each in fragments(build, recording) if each.source) > 2.9 * NAP_NS


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_a_users_own_tool_keeps_the_runtime(build, record, variable):
    program = build(SOURCE, "-O2", "-fopenmp", compiler="clang")
    tool = build("guest/openmp_tool.c", "-shared")
    recording = like_bare(record, [program, "regions"], env={variable: tool})
    assert "the tool saw 50 regions" in recording.stderr


def with_own_runtime(library):
    """As Python's packages do, gives it a copy of GCC's runtime under another name."""
    renamed = Path("renamed.so").resolve()
    shutil.copy(library_of("gcc", "libgomp.so.1"), "libgomq.so.1")
    shutil.copy(library, renamed)
    for file in Path("libgomq.so.1"), renamed:
        file.write_bytes(file.read_bytes().replace(b"libgomp.so.1\0", b"libgomq.so.1\0"))
    return renamed


def test_libraries_that_bring_their_own_runtimes_each_reach_their_own(build, record, tmp_path):
    source = "guest/openmp_plugin.c"
    usual = build(source, "-shared", "-fopenmp")
    llvm = build(source, "-shared", "-fopenmp", compiler="clang")
    renamed = with_own_runtime(usual)
    command = [build("guest/libraries.c"), "call", "sum_of_thread_numbers", usual, renamed, llvm]
    recording = like_bare(record, command, env={"LD_LIBRARY_PATH": tmp_path})
    assert recording.stdout.split() == ["3"] * 3
    assert recording.calls["omp parallel"] == (3 * 2 * 3, 0)


@pytest.mark.parametrize("later", [("gcc", "libgomp.so.1"), ("clang", "libomp.so.5")])
def test_a_library_keeps_its_runtime_when_another_becomes_global(build, record, tmp_path, later):
    library = with_own_runtime(build("guest/openmp_plugin.c", "-shared", "-fopenmp", "-DCOLD"))
    script = """import ctypes, sys
first = ctypes.CDLL(sys.argv[1])
ctypes.CDLL(sys.argv[2], ctypes.RTLD_GLOBAL)
print(first.sum_of_thread_numbers())"""
    command = [sys.executable, "-c", script, library, library_of(*later)]
    assert like_bare(record, command, env={"LD_LIBRARY_PATH": tmp_path}).stdout == "3\n"
