"""The programs and commands of docs/examples.md."""

import re

from harness import ROOT, rubato

EXAMPLES = ROOT / "examples" / "node"


def test_the_triad_gets_its_thread_from_the_pin_expression(build):
    triad = build(EXAMPLES / "triad.c", "-O3", "-fopenmp")
    output = rubato("pin", "-c", "S:scatter:1", "--", triad, "serial").stdout
    assert re.fullmatch(r"[\d.]+ GB/s, threads: 1\n", output)


def test_blocking_leaves_the_stencil_its_result_and_its_sweeps_are_a_region(build):
    stencil = build(EXAMPLES / "stencil.c", "-O3", "-fopenmp", f"-I{ROOT / 'include'}")
    runs = [rubato("stat", "-C", "N:0", "-m", "--", stencil, *way) for way in ([], ["blocked"])]
    assert len({run.stdout.split("checksum")[1] for run in runs}) == 1
    assert all(re.search(r"^sweep .*Calls +20\b", run.stderr, re.M | re.S) for run in runs)
