"""Reads where the threads of the programs in tests/programs/placed found themselves."""

import os

import pytest

from harness import rubato

CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="it takes two CPUs")
A, B = CPUS[0], CPUS[-1]
ONLY_A, ONLY_B, BOTH = {A}, {B}, {A, B}


def cpu_set(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",")]
    return {cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)}


def told(output):
    """By label, each thread's CPUs in the order of the threads' numbers."""
    found = {}
    for label, _, cpus in sorted(map(str.split, output.splitlines()), key=lambda row: int(row[1])):
        found.setdefault(label, []).append(cpu_set(cpus))
    return found


def on_two_cpus(*arguments, **options):
    """Runs a subcommand in a job that has only the CPUs A and B."""
    return rubato(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, BOTH), **options)
