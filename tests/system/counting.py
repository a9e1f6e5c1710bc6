"""Runs `rubato stat`, and replays other machines for it."""

import json
from pathlib import Path

import pytest

from harness import RUBATO, rubato, run

PMUS = "sys/bus/event_source/devices"


def stat(*arguments, before=(), **options):
    """What `rubato stat` writes as JSON. `before` is a command that starts it."""
    run([*before, RUBATO, "stat", "-o", "stat.json", *arguments], **options)
    return json.loads(Path("stat.json").read_text())


def values(column):
    return {name: each["value"] for name, each in (column["events"] | column["metrics"]).items()}


def total(result, table=0):
    return values(result["tables"][table]["total"])


def check_events(*names, **options):
    """What `rubato events --check` says of each."""
    return json.loads(rubato("events", "--json", "--check", *names, status=None, **options).stdout)[
        "events"
    ]


def require_perf():
    """Nothing but perf counts alignment faults."""
    if not check_events("alignment-faults")[0]["works"]:
        pytest.skip("this machine forbids perf_event_open")


def require_whole_cpus():
    if rubato("stat", "-S", "1ms", "-g", "cpu-clock", status=None).returncode:
        pytest.skip("this user may not count whole CPUs")


def replay(files):
    """The environment in which Rubato sees these files, by their path from the root."""
    for name, content in files.items():
        path = Path("root", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    return {"RUBATO_SYSROOT": Path("root").resolve()}


def x86(vendor, family, model):
    alias = f"cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000"
    return {"sys/devices/system/cpu/modalias": alias}


def pmu(name, kind, formats, events=None, **others):
    files = {"type": kind} | others
    files |= {f"format/{term}": bits for term, bits in formats.items()}
    files |= {f"events/{alias}": terms for alias, terms in (events or {}).items()}
    return {f"{PMUS}/{name}/{file}": content for file, content in files.items()}


def shipped_events(processor):
    """(name, encoding) of every event in the groups for a processor."""
    listing = json.loads(rubato("stat", "-a", "--json", "--processor", processor).stdout)
    events = [event for group in listing["groups"] for event in group["events"]]
    return sorted({(event["name"], event["encoding"] or event["name"]) for event in events})
