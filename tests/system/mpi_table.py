"""The rows of the recorder's table of MPI calls."""

import functools
import re
from dataclasses import dataclass

from harness import ROOT

TABLE = ROOT / "src" / "recorder" / "taps" / "mpi_calls.def"
ROW = re.compile(r"^CALL(_C)? *\((.*)\)$", re.MULTILINE)
COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^(]*\))")


@dataclass(frozen=True)
class Row:
    arguments: str
    kind: str
    size: str
    peer: str
    communicator: str
    effect: str


@functools.cache
def table_rows():
    """By the full name of the call. A large-count form has the row of its plain form."""
    rows = {}
    for has_large_form, text in ROW.findall(TABLE.read_text()):
        name, *columns = (column.strip() for column in COMMA_OUTSIDE_PARENTHESES.split(text))
        for suffix in ("", "_c") if has_large_form else ("",):
            rows[f"MPI_{name}{suffix}"] = Row(*columns)
    return rows
