"""`rubato events` lists what works, and the shipped groups' events are what they are called."""

import ctypes.util
import json
from pathlib import Path

import pytest

from counting import check_events, pmu, replay, shipped_events, stat, total, x86
from harness import RUBATO, rubato, run

CORE = {"event": "config:0-7", "umask": "config:8-15"}
SLOTS = ["retiring", "bad-spec", "fe-bound", "be-bound"]
FINER_SLOTS = ["heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"]
METER = pmu("power", 9, CORE, {"energy-pkg": "event=2", "energy-ram": "event=3"}, cpumask=0)


def xeon(model, slots, channels=("cas_count_read", "cas_count_write")):
    """With the names that Linux gives its events."""
    aliases = {f"topdown-{name}": f"umask={0x80 + i}" for i, name in enumerate(slots)}
    core = pmu("cpu", 4, CORE, aliases | {"slots": "umask=4"})
    memory = pmu("uncore_imc_0", 20, CORE, dict.fromkeys(channels, "event=4"), cpumask=0)
    return x86(0, 6, model) | core | memory | pmu("uncore_upi_0", 21, CORE, cpumask=0)


def zen(family, model):
    fabric = pmu("amd_df", 20, CORE | {"event": "config:0-7,32-35,59-60"}, cpumask=0)
    memory = pmu("amd_umc_0", 21, {"event": "config:0-7", "rdwrmask": "config:8-9"}, cpumask=0)
    return x86(2, family, model) | pmu("cpu", 4, CORE) | fabric | memory


SUBCHANNELS = [f"cas_count_{way}_sch{half}" for way in ("read", "write") for half in (0, 1)]

# libpfm 4.13 is older than three of them, which are held against their predecessors.
PROCESSORS = {
    "skylakeX": ("skx", xeon(0x55, [])),
    "ICX": ("icx", xeon(0x6A, SLOTS)),
    "SPR": ("spr", xeon(0x8F, SLOTS + FINER_SLOTS)),
    "EMR": ("spr", xeon(0xCF, SLOTS + FINER_SLOTS)),
    "GNR": ("spr", xeon(0xAD, SLOTS + FINER_SLOTS, SUBCHANNELS)),
    "zen2": ("amd64_fam17h_zen2", zen(0x17, 0x31)),
    "zen3": ("amd64_fam19h_zen3", zen(0x19, 0x01)),
    "zen4": ("amd64_fam19h_zen4", zen(0x19, 0x11)),
    "zen5": ("amd64_fam19h_zen4", zen(0x1A, 0x02)),
}
NEW_IN_ZEN_5 = "BP_REDIRECTS:RESYNC"


def as_processor(name):
    if not ctypes.util.find_library("pfm") or "x86" not in run(["uname", "-m"]).stdout:
        pytest.skip("this takes libpfm4 with its tables for x86")
    table, files = PROCESSORS[name]
    return replay(files | METER) | {"LIBPFM_FORCE_PMU": table}


@pytest.mark.parametrize("processor", PROCESSORS)
def test_each_shipped_event_has_the_encoding_that_libpfm4_gives_its_name(processor):
    machine = as_processor(processor)
    assert json.loads(rubato("stat", "-a", "--json", env=machine).stdout)["processor"] == processor
    names, encodings = zip(*shipped_events(processor))
    compared = 0
    for named, encoded in zip(*(check_events(*each, env=machine) for each in (names, encodings))):
        if encoded["name"] == "memory-stalls" and processor in ("zen2", "zen3"):
            continue
        assert encoded["codes"], encoded
        if named["name"] not in (encoded["name"], NEW_IN_ZEN_5) and not encoded["shared"]:
            assert named["codes"] == encoded["codes"], (named, encoded)
            compared += 1
    assert compared >= 9


def test_likwids_own_groups_are_read_and_their_events_found():
    folder = Path("/usr/share/likwid/perfgroups/ICX")
    if not folder.exists():
        pytest.skip("likwid is not installed: run `make deps`")
    every = [word for path in folder.glob("*.txt") for word in ("-g", path)]
    rubato("stat", "-H", *every)
    groups = [word for name in ("FLOPS_DP", "BRANCH") for word in ("-g", folder / f"{name}.txt")]
    result = stat("-g", "cs", *groups, "--", "true", env=as_processor("ICX"))
    for table in result["tables"][1:]:
        for event in table["total"]["events"].values():
            assert "such an event" not in event["missing"]


def test_what_is_listed_can_be_counted_and_the_rest_has_a_reason(build):
    confined = [build("guest/no_counters.c"), RUBATO, "events", "--json"]
    working = [each["name"] for each in json.loads(run(confined).stdout)["events"]]
    assert {"task-clock", "page-faults", "context-switches"} <= set(working)
    assert "cycles" not in working
    everything = json.loads(run([*confined, "--all", "CYCLES"]).stdout)["events"]
    assert "forbids" in next(each["reason"] for each in everything if each["name"] == "cycles")
    assert total(stat("-g", "page-faults", "--", "true"))["page-faults"] > 0


def test_checking_names_the_unknown_and_fails():
    result = rubato("events", "--check", "faults,cylces", status=1)
    known, unknown = result.stdout.splitlines()
    assert known.split() == ["faults", "works"]
    assert "REFUSED" in unknown and "near matches: cycles" in unknown
