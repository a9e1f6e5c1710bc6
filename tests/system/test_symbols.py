"""Sites have the right names, or module and offset, and never a wrong line."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from harness import LIBRARY, line_of, report, require, rubato, run

FUNCTIONS = "exported", "hidden", "inlined"
NO_BUILD_ID = "-Wl,--build-id=none"
NAMELESS = [(None, None, None)] * 3


def marked(source, *functions):
    """The places of the lines whose marker is the name of their function."""
    return sorted((function, source, line_of(source, function)) for function in functions)


def without_lines(*functions):
    return sorted(((function, None, None) for function in functions), key=str)


def barrier_sites(directory):
    return [site for site in report(directory)["sites"] if site["call"] == "MPI_Barrier"]


def barriers(directory):
    """(function, file, line) of each barrier of a recording."""
    places = [
        (site["function"], site["file"] and Path(site["file"]).name, site["line"])
        for site in barrier_sites(directory)
    ]
    return sorted(places, key=str)


def forget_names(directory):
    """Makes the recording one that nobody has read yet, as a killed job leaves it."""
    (directory / "symbols.blocks").unlink(missing_ok=True)


def split_debug_file(program, destination, link=False):
    destination.parent.mkdir(parents=True, exist_ok=True)
    run([require("objcopy"), "--only-keep-debug", program, destination])
    run(["objcopy", "--strip-all", *[f"--add-gnu-debuglink={destination}"] * link, program])


@pytest.fixture
def app(build, openmpi):
    """app(*FLAGS) puts a build of named.c at ./app."""
    return lambda *flags: Path(shutil.copy(build("named.c", *flags, mpi=openmpi), "app")).resolve()


@pytest.fixture
def recorded(record, openmpi):
    """recorded(*COMMAND) is the directory of a recording of one rank."""
    return lambda *command: record(openmpi.launch(1, *command)).directory


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags", ["-O2 -pie", "-O2 -no-pie", "-O0 -gdwarf-4", "-O2 -gz -Wl,--build-id=none"]
)
def test_functions_and_lines_are_those_of_the_source(build, openmpi, recorded, compiler, flags):
    mpi_flags = run([openmpi.tool("mpicc"), "-showme"]).stdout.split()[1:]
    program = build("named.c", *flags.split(), *mpi_flags, compiler=compiler)
    assert barriers(recorded(program)) == marked("named.c", *FUNCTIONS)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_cpp_sites_are_qualified_and_outside_system_headers(build, record, mpi, optimisation):
    recording = record(mpi.launch(1, build("named.cpp", optimisation, mpi=mpi)))
    assert barriers(recording.directory) == [
        ("main", "named.cpp", line_of("named.cpp", "algorithm")),
        ("mesh::Grid::exchange", "named.cpp", line_of("named.cpp", "member")),
    ]


def test_cpp_headers_are_passed_over_without_debug_information(build, openmpi, recorded):
    program = build("named.cpp", "-O0", "-g0", mpi=openmpi)
    assert barriers(recorded(program)) == without_lines("main", "mesh::Grid::exchange")


def test_fortran_names_are_as_written(build, record, mpi):
    recording = record(mpi.launch(1, build("named.f90", mpi=mpi)))
    expected = marked("named.f90", "swap_halo", "mpi_exchange", "weather")
    assert barriers(recording.directory) == expected


def test_fortran_names_are_as_written_without_debug_information(build, openmpi, recorded):
    program = build("named.f90", "-O0", "-g0", mpi=openmpi)
    assert barriers(recorded(program)) == without_lines("swap_halo", "mpi_exchange", "main")


def test_a_stripped_function_does_not_get_its_neighbours_name(app, recorded):
    directory = recorded(app("-O0", "-rdynamic", "-s"))
    assert barriers(directory) == without_lines("exported", "main", None)
    assert {Path(site["module"]).name for site in barrier_sites(directory)} == {"app"}


@pytest.mark.parametrize("flags", [(), (NO_BUILD_ID,)])
def test_a_rebuilt_program_lends_no_names_and_takes_none_away(app, recorded, flags):
    directory = recorded(app(*flags))
    app("-O0", *flags)
    assert barriers(directory) == marked("named.c", *FUNCTIONS)
    forget_names(directory)
    assert barriers(directory) == NAMELESS


def test_a_moved_recording_has_names_after_the_program_is_deleted(app, recorded):
    program = app()
    directory = recorded(program)
    program.unlink()
    assert barriers(shutil.move(directory, "elsewhere")) == marked("named.c", *FUNCTIONS)


@pytest.mark.parametrize(
    "stand_in",
    [
        pytest.param(lambda path: None, id="nothing"),
        pytest.param(os.mkfifo, id="fifo"),
        pytest.param(Path.mkdir, id="directory"),
        pytest.param(lambda path: path.symlink_to("/dev/zero"), id="device"),
        pytest.param(lambda path: path.write_bytes(b"\x7fELF\2\1\1" + b"\xff" * 999), id="garbage"),
    ],
)
def test_names_come_once_the_program_is_back(app, recorded, stand_in):
    program = app()
    directory = recorded(program)
    forget_names(directory)
    program.unlink()
    stand_in(program)
    assert barriers(directory) == NAMELESS
    run(["rm", "-rf", program])
    app()
    assert barriers(directory) == marked("named.c", *FUNCTIONS)


@pytest.mark.parametrize("flags", [(), (NO_BUILD_ID,)])
@pytest.mark.parametrize("place", ["app.debug", ".debug/app.debug"])
def test_a_debug_link_is_followed_to_the_right_build_alone(app, recorded, place, flags):
    split_debug_file(app("-O0", *flags), Path("stale.debug"))
    program = app(*flags)
    split_debug_file(program, Path(place), link=True)
    directory = recorded(program)
    assert barriers(directory) == marked("named.c", *FUNCTIONS)
    forget_names(directory)
    shutil.move("stale.debug", place)
    assert barriers(directory) == NAMELESS


def test_a_later_reader_with_the_debug_file_adds_lines(app, recorded, tmp_path):
    program = app("-rdynamic")
    build_id = re.search(r"Build ID: (\w+)", run([require("readelf"), "-n", program]).stdout)[1]
    split_debug_file(program, tmp_path / "debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug")
    directory = recorded(program)
    assert barriers(directory) == without_lines("exported", "main", None)
    program.unlink()
    rubato("report", directory, env={"RUBATO_DEBUG_PATH": f"absent:{tmp_path}/debug"})
    assert barriers(directory) == marked("named.c", *FUNCTIONS)


def test_no_debuginfod_server_is_asked(app, recorded):
    directory = recorded(app("-s"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        rubato("report", directory, env={"DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": 1})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_library_at_the_address_of_an_unloaded_one_has_its_own_names(build, record, openmpi):
    first = build("named_plugin.c", "-shared", mpi=openmpi)
    other = build("named_plugin.c", "-shared", "-DSECOND", mpi=openmpi)
    host = build("named_host.c", mpi=openmpi)
    recording = record(openmpi.launch(1, host, first, "first", other, "other"))
    if len(set(recording.stdout.split())) != 1:
        pytest.skip("the loader did not reuse the address")
    in_plugins = [place for place in barriers(recording.directory) if place[0] != "main"]
    assert in_plugins == marked("named_plugin.c", "first", "other")


@pytest.mark.parametrize("replaced", [True, False])
def test_a_library_rebuilt_before_its_first_call_lends_no_lines(build, record, replaced):
    shutil.copy(build("guest/plugin.c", "-shared", NO_BUILD_ID), "plugin.so")
    shutil.copy(build("guest/plugin.c", "-shared", NO_BUILD_ID, "-DNEWER"), "newer.so")
    target = "plugin.so" if replaced else "other.so"
    recording = record([build("guest/libraries.c"), "rebuild", "./plugin.so", "newer.so", target])
    (site,) = (site for site in recording.report["sites"] if site["call"] == "write")
    assert site["module"].endswith("plugin.so")
    assert site["line"] == (None if replaced else line_of("guest/plugin.c", "put"))


def test_another_tools_wrapper_is_not_the_users_frame(app, build, openmpi, tmp_path):
    tool = shutil.copy(build("named_tool.c", "-shared", mpi=openmpi), tmp_path)
    preloaded = ["env", f"LD_PRELOAD={tool}:{LIBRARY}", f"RUBATO_OUTPUT={tmp_path}/out", app()]
    run(openmpi.launch(1, *preloaded))
    assert barriers("out") == marked("named.c", *FUNCTIONS)
    os.remove(tool)
    assert barriers("out") == marked("named.c", *FUNCTIONS)
