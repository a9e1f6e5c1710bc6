"""`rubato topology`, and expressions on replayed machines."""

import json
import os
from pathlib import Path

import pytest

from harness import require, rubato, run
from replayed import Machine, add_pci_device, confine, listed, write

TWO_SOCKETS = Machine(sockets=2, nodes_per_socket=1, cores_per_node=4, threads_per_core=2)
SUB_NUMA = Machine(sockets=2, nodes_per_socket=2, cores_per_node=3, threads_per_core=2)


def topology(*options, **keywords):
    return json.loads(rubato("topology", "--json", *options, **keywords).stdout)


def domains(machine):
    return {domain["name"]: domain["cpus"] for domain in machine["domains"]}


def test_this_machine_is_as_lscpu_sees_it():
    listing = run([require("lscpu"), "--parse=CPU,CORE,SOCKET", "--online"]).stdout
    rows = [line.split(",") for line in listing.splitlines() if not line.startswith("#")]
    machine = topology()
    assert [cpu["cpu"] for cpu in machine["cpus"]] == [int(row[0]) for row in rows]
    assert machine["cores"] == len({(core, socket) for _, core, socket in rows})
    assert machine["sockets"] == len({socket for _, _, socket in rows})
    assert set(domains(machine)["N"]) == os.sched_getaffinity(0)


def test_a_replayed_machine_has_its_nodes_distances_and_caches():
    machine = topology(env={"RUBATO_SYSROOT": SUB_NUMA.write(Path("root"))})
    counts = [machine[key] for key in ("sockets", "numa_nodes", "cores", "threads")]
    assert counts == [2, 4, 12, 24]
    assert domains(machine)["M1"] == [3, 15, 4, 16, 5, 17]
    assert machine["memories"][1]["distances"] == [12, 10, 21, 21]
    assert machine["memories"][1]["bytes"] == 64 << 30
    last_level = [cache for cache in machine["caches"] if cache["level"] == 3]
    assert [(cache["bytes"], len(cache["cpus"])) for cache in last_level] == [(32 << 20, 12)] * 2


def test_gpus_kinds_of_cores_and_a_cpuset_survive_the_way_through_xml():
    root = TWO_SOCKETS.write(Path("root"))
    add_pci_device(root, "0000:81:00.0", 0x10DE, 0x030200, TWO_SOCKETS.beside(4, 2))
    add_pci_device(root, "0000:02:00.0", 0x1A03, 0x030000, TWO_SOCKETS.beside(0, 2))  # a console
    for cpu in TWO_SOCKETS.cpus:
        speed = {"cpuinfo_max_freq": 3_000_000 if cpu % 8 < 6 else 5_000_000}
        write(root / f"sys/devices/system/cpu/cpu{cpu}/cpufreq", speed)
    confine(root, [2, 3, 4, 5, 12], [0, 1])
    machine = topology("--input", root)
    assert machine["gpus"] == [
        {"domain": "G0", "address": "0000:81:00.0", "model": "NVIDIA device 2330"}
    ]
    assert domains(machine)["G0"] == [4, 12, 5]
    assert [kind["greatest_hz"] for kind in machine["core_kinds"]] == [3e9, 5e9]
    assert [cpu["cpu"] for cpu in machine["cpus"] if cpu["kind"] == 1] == [6, 7, 14, 15]

    xml = rubato("topology", "--xml", "--input", root).stdout
    Path("node.xml").write_text("\ufeff" + xml.replace("\n", "\r\n\r\n"))
    assert topology("--input", "node.xml") == machine
    assert rubato("pin", "--input", "node.xml", "-c", "G0:0-1", "-p").stdout == "4,5\n"
    tables = rubato("topology", "--input", "node.xml").stdout
    assert "This job may use 5 CPUs: 2-5,12" in tables
    assert "5.0 GHz  6-7,14-15" in tables and "NVIDIA device 2330" in tables


def test_memory_without_cpus_comes_last_and_dies_are_domains():
    machine = "package:2 [numa] [numa] die:2 core:2 pu:1"
    found = domains(topology("--input", machine))
    assert [found[f"M{index}"] for index in range(4)] == [[0, 1, 2, 3], [4, 5, 6, 7], [], []]
    assert found["D3"] == [6, 7]
    assert rubato("pin", "--input", machine, "-c", "M:scatter:3", "-p").stdout == "0,4,1\n"


def test_a_cpuset_may_name_cpus_beyond_a_thousand():
    machine = ["--input", "package:4 core:300 pu:1", "--cpuset", "1023-1025"]
    assert rubato("pin", *machine, "-c", "N", "-p").stdout == "1023,1024,1025\n"


def test_the_drawing_puts_cores_under_what_they_share():
    machine = "package:1 [numa(memory=8GiB)] l3:2(size=8MiB) l2:2(size=1MiB) core:1 pu:2"
    assert rubato("topology", "--draw", "--input", machine, "--cpuset", "0-6").stdout == (
        "Socket S0\n"
        "       +-------------------------------------------+\n"
        "memory |                 M0 8 GiB                  |\n"
        "       +---------------------+---------------------+\n"
        "L3     |        8 MiB        |        8 MiB        |\n"
        "       +----------+----------+----------+----------+\n"
        "L2     |  1 MiB   |  1 MiB   |  1 MiB   |  1 MiB   |\n"
        "       +----------+----------+----------+----------+\n"
        "CPUs   |   0 1    |   2 3    |   4 5    |  6 (7)   |\n"
        "       +----------+----------+----------+----------+\n"
        "\nCPUs in parentheses are not allowed to this job.\n"
    )
    large = rubato("topology", "--draw", "--input", "package:1 l3:4 core:6 pu:2").stdout
    assert max(map(len, large.splitlines())) <= 100 and large.count("CPUs") == 4


@pytest.mark.parametrize(
    "machine, words",
    [
        ("missing.xml", "neither a file nor a description"),
        ("package:100 core:100 pu:100", "more than 8192 CPUs"),
        ("pu:2(indexes=0,4000000000)", "indexes must be below 8192"),
        ("/etc/passwd", "cannot read /etc/passwd"),
        (".", "cannot read ./sys/devices/system/cpu"),
    ],
)
def test_a_bad_machine_is_refused(machine, words):
    assert words in rubato("topology", "--input", machine, status=1).stderr


FORMS = ["S1", "L:S1:1,0,3-2", "N:0-4@D1:1@C1:0", "E:S1:4:2:3:1", "E:N:7:3:5", "S:scatter"]
FORMS += ["S:balanced:9", "S:cbalanced:10"]
# In a cpuset LIKWID's M domains hold forbidden CPUs, and it takes plain numbers as places.
UNCONFINED_FORMS = ["0,2,7-4", "M1:0-3", "M:scatter:11", "M:balanced:6"]


@pytest.mark.parametrize(
    "machine, cpuset",
    [(TWO_SOCKETS, None), (SUB_NUMA, None), (SUB_NUMA, [c for c in range(24) if c % 6])],
)
def test_likwid_gives_the_same_lists(build, machine, cpuset):
    likwid = require("likwid-pin")
    root = machine.write(Path("root").resolve())
    confine(root, cpuset or machine.cpus, range(machine.nodes))
    system = "/sys/devices/system"
    replace = f'mount --bind {root}{system} {system} && exec "$@"'
    there = ["unshare", "--map-root-user", "--mount", "sh", "-c", replace, "sh"]
    if run([*there, "true"], status=None).returncode != 0:
        pytest.skip("this machine does not allow `unshare --mount`")
    believing = {
        "LD_PRELOAD": build("placed/false_affinity.c", "-shared"),
        "FALSE_AFFINITY": listed(cpuset or machine.cpus),
        "HWLOC_COMPONENTS": "-x86",
        "HWLOC_PLUGINS_PATH": "",
    }
    for form in FORMS + ([] if cpuset else UNCONFINED_FORMS):
        theirs = run([*there, likwid, "-q", "-p", "-c", form], believing).stdout
        assert rubato("pin", "--input", root, "-c", form, "--print").stdout == theirs, form
