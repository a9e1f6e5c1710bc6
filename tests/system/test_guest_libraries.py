"""The recorder as a guest among allocators, sanitizers, other tools and loaded libraries."""

import ctypes.util
import re

import pytest

from guest import fragments, like_bare, messages, preloaded, sanitized_threads, written
from harness import LIBRARY, require, run


def exported(library):
    listing = run([require("nm"), "--dynamic", "--defined-only", library]).stdout
    return {line.split()[2].split("@")[0] for line in listing.splitlines()}


def test_an_allocator_may_call_taps_as_it_starts(build, record):
    program = build("guest/threads.c", build("guest/allocator.c", "-shared"))
    recording = like_bare(record, [program, "waits"])
    assert recording.calls["pthread_barrier_wait"] == (300, 0)


def test_jemalloc_may_start_its_own_threads(build, record):
    jemalloc = ctypes.util.find_library("jemalloc") or pytest.skip("libjemalloc2 is not installed")
    env = {"LD_PRELOAD": jemalloc, "MALLOC_CONF": "background_thread:true"}
    recording = like_bare(record, [build("guest/threads.c"), "waits"], env=env)
    assert recording.calls["pthread_barrier_wait"] == (300, 0)


def test_dlopen_searches_the_callers_runpath(build, record):
    library = build("guest/starter.c", "-shared")
    program = build("guest/libraries.c", f"-Wl,--enable-new-dtags,-rpath,{library.parent}")
    assert like_bare(record, [program, "call", "answer", library.name]).stdout == "42\n"


def test_libraries_unload_and_the_programs_sites_stay_whole(build, record):
    library = build("guest/openmp_tool.c", "-shared")
    recording = like_bare(record, [build("guest/libraries.c"), "reload", library])
    writes = [each for each in fragments(build, recording) if each.bytes]
    assert [each.count for each in writes] == [500]


def test_the_programs_names_never_stand_in_for_the_recorders(build, record):
    recording = like_bare(record, [build("guest/libraries.c", "-rdynamic"), "clash"])
    assert recording.calls["write"] == (5, 5)


def test_the_recorder_needs_libc_alone_and_exports_only_taps():
    needed = re.findall(r"NEEDED +(\S+)", run([require("objdump"), "-p", LIBRARY]).stdout)
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6"]
    libc = run([require("gcc"), "-print-file-name=libc.so.6"]).stdout.strip()
    others = exported(LIBRARY) - exported(libc)
    taps = "P?MPI_|GOMP_|ompt_start_tool|__asan_default_options|GLIBC"
    taps += "|__kmpc_|_ZN3tbb|rubato_|likwid_marker|__gmon_start__"
    taps += "|InitializeInjection"
    assert not [name for name in others if not re.match(taps, name)]


@pytest.mark.parametrize("order", ["{tool}:{ours}", "{ours}:{tool}"])
def test_another_preloaded_tool_and_the_recorder_both_see_every_call(build, record, order):
    preload = order.format(tool=build("guest/other_tool.c", "-shared"), ours=LIBRARY)
    # `rubato run` itself always puts the recorder first.
    command = ["env", f"LD_PRELOAD={preload}", build("guest/threads.c"), "waits"]
    recording = record(command)
    assert "the tool saw 3 writes and 1 waits" in recording.stderr
    assert recording.calls["write"] == (3, 3)
    assert recording.calls["pthread_cond_timedwait"] == (1, 0)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_program_with_address_sanitizer_runs_clean_and_is_recorded(build, record, compiler):
    program = sanitized_threads(build, "address", compiler)
    recording = like_bare(record, [program, "waits"])
    assert recording.calls["write"] == (3, 3)
    assert recording.calls["pthread_barrier_wait"] == (300, 0)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_address_sanitizer_needs_no_setting_under_a_plain_preload(build, compiler):
    sanitized_threads(build, "address", compiler)
    program = build("guest/process.c", "-fsanitize=address", compiler=compiler)
    recording = preloaded([program, "busy"])
    assert (recording.stderr, recording.calls["write"]) == ("", written())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_program_with_thread_sanitizer_runs_clean_with_a_message(build, record, compiler):
    recording = like_bare(record, [sanitized_threads(build, "thread", compiler), "waits"])
    assert "ThreadSanitizer" in messages(recording.stderr)[0]
