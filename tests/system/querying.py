"""What the tests of `rubato query` share."""

import json

from harness import rubato

PROGRAM = "mpi/planted_calls.c"
# Four parts of the trace for each rank, at least.
ROUNDS = 18000

GROUPED = """
    SELECT rank, call, count(*), sum(duration_s), max(duration_s), avg(start_s), sum(bytes)
    FROM events GROUP BY rank, call"""


def rows(recording, sql, *options):
    return json.loads(rubato("query", recording.directory, "--json", *options, "--", sql).stdout)


def values(recording, sql, *options):
    return [tuple(row.values()) for row in rows(recording, sql, *options)]


def parts_read(explanation):
    """The figure in what `--explain` printed."""
    (line,) = [line for line in explanation.splitlines() if "parts read" in line]
    return int(line.split()[2])
