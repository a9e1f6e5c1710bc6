"""The taps of POSIX and stdio file calls."""

import os
from collections import Counter
from pathlib import Path

import pytest

from guest import CALL_IO, MEMORY_LIMIT_KB, fragments, like_bare, lines
from harness import line_of

BUILDS = {
    "plain": ["-O0"],
    "fortified": ["-O2", "-D_FORTIFY_SOURCE=2"],
    "large": ["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"],
}


def bytes_by_file(build, recording, call):
    total = Counter()
    for fragment in fragments(build, recording):
        if fragment.call == call and not fragment.source:
            total[fragment.file] += fragment.bytes
    return dict(total)


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_posix_calls_have_exact_counts_and_bytes(build, record, flags):
    recording = like_bare(record, [build("guest/io.c", *flags), "posix"])
    once = "open openat read readv pread preadv preadv2 fsync fdatasync".split()
    assert recording.calls == dict.fromkeys(once, (1, 0)) | {
        "write": (2, 9),
        "writev": (1, 5),
        "pwrite": (1, 7),
        "pwritev": (1, 5),
        "pwritev2": (1, 2),
        "close": (2, 0),
    }
    assert Path("data").read_bytes() == Path("bare/data").read_bytes()
    assert lines(recording, "write")[line_of("guest/io.c", "posix")] == 1
    calls = [each for each in fragments(build, recording) if each.kind and not each.source]
    assert {(each.kind, each.file) for each in calls} == {(CALL_IO, os.path.abspath("data"))}


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_stdio_calls_have_exact_counts_and_bytes(build, record, flags):
    recording = like_bare(record, [build("guest/io.c", *flags), "streams"])
    assert recording.calls == {
        "fopen": (2, 0),
        "fwrite": (2, 18),
        "fputs": (1, 9),
        "fprintf": (1, 16),
        "fflush": (1, 0),
        "fread": (2, 0),
        "fgets": (2, 0),
        "getline": (1, 0),
        "fclose": (2, 0),
    }
    assert sum(size for _, size in recording.calls.values()) == os.path.getsize("data")


def test_pipes_sockets_devices_and_proc_are_not_files(build, record):
    assert like_bare(record, [build("guest/io.c"), "others"]).calls == {}


def test_a_reused_descriptor_never_lends_its_old_name(build, record):
    recording = like_bare(record, [build("guest/io.c"), "reuse"])
    files = {os.path.abspath(str(size)): size for size in range(1, 8)}
    found = bytes_by_file(build, recording, "write")
    # The last file came behind the taps' back, and may go without a name for a moment.
    found[os.path.abspath("7")] += found.pop("", 0)
    assert found == files


def test_a_long_path_is_kept_whole(build, record):
    recording = record([build("guest/io.c"), "long_path"])
    (path,) = Path.cwd().rglob("written")
    assert bytes_by_file(build, recording, "write") == {str(path): 1}


def test_many_files_take_bounded_memory_and_are_all_counted(build, record):
    recording = record([build("guest/io.c"), "many", 100_000])
    assert int(recording.stdout) < MEMORY_LIMIT_KB / 8
    assert recording.calls["write"] == (100_000, 100_000)
    assert {size for file, size in bytes_by_file(build, recording, "write").items() if file} == {1}


def test_the_files_and_threads_of_mpi_itself_are_not_recorded(mpi, build, record):
    program = build("guest/hybrid.c", "-fopenmp", mpi=mpi)
    recording = record(mpi.launch(2, program, "hybrid"))
    assert recording.calls["MPI_File_write_at"] == (2, 16)
    assert recording.calls["MPI_Barrier"] == (2, 0)
    assert recording.calls["write"] == (12, 12)
    assert not [call for call in recording.calls if call.startswith(("pwrite", "pthread"))]
    assert recording.report["run"]["threads"] == 4


def test_the_streams_of_cpp_are_recorded(build, record):
    recording = record([build("guest/exceptions.cpp"), "standard_library"])
    assert bytes_by_file(build, recording, "write") == {os.path.abspath("written"): 12}
    assert recording.calls["pthread_create"] == recording.calls["pthread_join"] == (1, 0)
