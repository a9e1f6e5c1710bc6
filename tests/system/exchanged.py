"""What the tests of export, import and the C reader share: a known trace, and ways to read one."""

import functools
import re
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

from harness import BUILD, ROOT, require, rubato, run

ROUNDS = 20
REGION = 'late "one"\n'

# Those of programs/exchange/round.c: sender, receiver, tag and bytes.
MESSAGES = Counter(
    {(rank, (rank + 1) % 3, 7, 100 + rank): ROUNDS for rank in range(3)}
    | {(rank, (rank - 1) % 3, 8, 100 + rank): ROUNDS for rank in range(3)}
    | {(2, 1, 5, 0): 1, (1, 2, 9, 9): 1}
)

Record = namedtuple("Record", "kind location time_ns text")


@functools.cache
def round_recording(build, record, mpi):
    program = build("exchange/round.c", "-I", ROOT / "include", mpi=mpi)
    return record(mpi.launch(3, program, ROUNDS), "--trace", cwd=program.parent)


def export(directory, form, output, *options, **keywords):
    return rubato("export", directory, "--to", form, "-o", output, *options, **keywords)


def counts_of(report):
    return {call["function"]: call["count"] for call in report["calls"]}


def otf2_print(anchor, *options):
    result = run([require("otf2-print"), "-Werror", *options, anchor])
    assert not result.stderr
    return result.stdout


def otf2_records(anchor):
    """Events as otf2-print shows them, each with its line of attributes."""
    found = re.findall(r"^([A-Z_]+) +(\d+) +(\d+)  (.*(?:\n +ADD.*)?)", otf2_print(anchor), re.M)
    return [Record(kind, int(location), int(time), text) for kind, location, time, text in found]


def dump(build, directory, flags=0, *selection):
    """The lines of programs/exchange/dump.c by their first word, with numbers as such."""
    library = BUILD / "lib"
    links = ["-L", library, f"-Wl,-rpath,{library}", "-lrubato-reader"]
    program = build("exchange/dump.c", "-I", ROOT / "include", *links)
    result = run([program, Path(directory), flags, *selection])
    assert not result.stderr
    lines = defaultdict(list)
    for line in result.stdout.replace("omp ", "omp_").splitlines():
        kind, *words = (int(word) if word.lstrip("-").isdigit() else word for word in line.split())
        lines[kind].append(tuple(words))
    return lines
