"""Reads what the programs that include tests/programs/mpi/tally.h say that they did."""

from collections import Counter
from pathlib import Path

from mpi_table import table_rows


def mpi_calls(report):
    """(count, bytes) of each MPI call in a report."""
    calls = (call for call in report["calls"] if call["function"].startswith("MPI_"))
    return {call["function"]: (call["count"], call["bytes"]) for call in calls}


def mpi_sites(report):
    """The count of each (call, function, file name, line) of MPI in a report."""
    sites = [site for site in report["sites"] if site["call"].startswith("MPI_")]
    counts = {
        (site["call"], site["function"], Path(site["file"] or "").name, site["line"]): site["count"]
        for site in sites
    }
    assert sum(counts.values()) == sum(site["count"] for site in sites), "a site is listed twice"
    return counts


class Tally:
    """The tallies in a directory, summed over processes, in the shapes of the functions above."""

    def __init__(self, directory):
        self.calls, self.sites, self.results = {}, Counter(), []
        tapped = table_rows()
        for path in Path(directory).glob("tally.*"):
            lines = [line.split("\t") for line in path.read_text().splitlines()]
            self.results.append([line[1:] for line in lines if line[0] == "result"])
            for kind, call, *place in lines:
                if kind == "call" and call in tapped:
                    self._add(call, *place)
        self.results.sort()

    def _add(self, call, function, file, line, sent):
        count, total = self.calls.get(call, (0, 0))
        self.calls[call] = (count + 1, total + int(sent))
        self.sites[call, function, Path(file).name, int(line)] += 1
