"""The recorder includes no mpi.h, so its table is held against the installed ones here."""

import re

from harness import LIBRARY, run
from mpi_header import prototypes
from mpi_table import table_rows

# What moves no data and waits for no other rank, as patterns for the name after MPI_.
LOCAL = r"""
    T_.* Type_.* Group_.* Info_.* Op_.* Status_.* Errhandler_.* Error_.* Add_error_.* Grequest_.*
    Attr_.* Keyval_.* .*_attr .*_keyval .*_errhandler .*_c2f .*_f2c Aint_.* Address
    Pack.* Unpack.* Reduce_local Alloc_mem Free_mem Buffer_attach Register_datarep
    Get_(address|count|elements.*|processor_name|.*version) Wtime Wtick Pcontrol
    Initialized Finalized Query_thread Is_thread_main Request_free Test_cancelled
    Comm_(rank|size|group|compare|test_inter|remote_.*|get_.*|set_name)
    Cart_(coords|get|map|rank|shift) Cartdim_get Dims_create Topo_test
    Graph_(get|map|neighbors.*) Graphdims_get Dist_graph_neighbors.*
    Win_(get_.*|set_name|attach|detach|shared_query) File_(get_.*|seek) Session_get_.*
    (Open|Close)_port (Publish|Unpublish|Lookup)_name
""".split()


def is_local(function):
    name = function.removeprefix("MPI_").removesuffix("_c")
    return any(re.fullmatch(pattern, name) for pattern in LOCAL)


def declared_rows(mpi):
    declared = prototypes(mpi)
    rows = [(name, row, declared[name]) for name, row in table_rows().items() if name in declared]
    assert len(rows) > 150, "the table or the header was not understood"
    return rows


def named_by(column, parameters):
    """The declarations of the parameters whose positions a column gives."""
    return [parameters[int(position) - 1] for position in re.findall(r"\b\d+\b", column)]


def test_every_function_is_tapped_or_local(mpi):
    untapped = prototypes(mpi).keys() - table_rows().keys()
    assert {function for function in untapped if not is_local(function)} == set()


def test_every_row_is_a_function_of_mpi_4(mpich):
    assert table_rows().keys() - prototypes(mpich).keys() == set()


def test_rows_have_the_declared_number_of_arguments(mpi):
    for name, row, parameters in declared_rows(mpi):
        assert int(row.arguments) == len(parameters), name


def test_sizes_come_from_the_first_count_and_its_type(mpi):
    for name, row, parameters in declared_rows(mpi):
        counts = [each for each in parameters if re.fullmatch(r"(int|MPI_Count) \w*count", each)]
        types = [each for each in parameters if "MPI_Datatype" in each]
        if row.size.startswith(("SENDS", "RECEIVES")):
            assert named_by(row.size, parameters) == [counts[0], types[0]], name
            assert counts[0].startswith("MPI_Count" if name.endswith("_c") else "int"), name
        elif row.size == "NO_DATA":
            assert not types or name == "MPI_File_set_view", name


def test_peers_and_communicators_are_where_the_header_has_them(mpi):
    for name, row, parameters in declared_rows(mpi):
        for peer in named_by(row.peer, parameters):
            assert re.fullmatch(r"int (dest|source|target_rank)", peer), name
        for communicator in named_by(row.communicator, parameters):
            assert re.fullmatch(r"MPI_Comm \w+", communicator), name


def test_the_recorder_exports_both_names_of_every_row():
    exported = set(run(["nm", "--dynamic", "--defined-only", "-j", LIBRARY]).stdout.split())
    assert {prefix + name for name in table_rows() for prefix in ("", "P")} - exported == set()
