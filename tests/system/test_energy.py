"""Energy on replayed machines, whose meters the recorded command itself moves."""

import datetime
import json
import os
import re
from pathlib import Path

import pytest
from pytest import approx

from harness import LIBRARY, RUBATO, report, require, rubato, run
from hosts import across_hosts
from powered import HWMON, INCLUDE, RANGE_UJ, RAPL, Machine


def domains(energy):
    return {each["name"]: (each["energy_j"], each["summed"]) for each in energy["domains"]}


def test_intel_sums_packages_and_memory_across_a_wrap_and_no_domain_twice(record):
    machine = Machine().zone(0, "package-0", RANGE_UJ - 30_000_000).zone("0:0", "core")
    machine.zone("0:1", "dram").zone(1, "package-1", 5_000_000).zone(2, "psys")
    machine.write(f"{RAPL}-mmio:0", name="package-0", energy_uj=0)
    used = {"0": 70, "0:0": 60, "0:1": 9, "1": 45, "2": 500, "-mmio:0": 100}
    step = {f"{RAPL}:{n}/energy_uj".replace(":-", "-"): j * 10**6 for n, j in used.items()}
    energy = record(machine.script(step), env=machine.env).report["energy"]
    assert energy["energy_j"] == approx(100 + 9 + 40, rel=0.01)
    assert domains(energy)["package-0 core"] == (approx(60, rel=0.01), False)


@pytest.mark.parametrize("has_powercap", [False, True])
def test_amd_sums_sockets_once_and_not_their_cores(record, has_powercap):
    machine = Machine().write(f"{HWMON}0", name="k10temp", temp1_input=40000)
    labels = ["Ecore000", "Ecore001", "Esocket0"]
    machine.write(f"{HWMON}2", name="amd_energy")
    for number, label in enumerate(labels, 1):
        machine.write(f"{HWMON}2", **{f"energy{number}_label": label, f"energy{number}_input": 7})
    step = {f"{HWMON}2/energy{n}_input": 7 + j * 10**6 for n, j in [(1, 5), (2, 6), (3, 80)]}
    if has_powercap:
        machine.zone(0, "package-0")
        step[f"{RAPL}:0/energy_uj"] = 80 * 10**6
    recording = record(machine.script(step), env=machine.env)
    assert recording.report["run"]["energy_j"] == approx(80, rel=0.01)


@pytest.mark.parametrize(
    "devices, watts",
    [
        ([{"VDD_IN": 2000, "VDD_CPU_GPU_CV": 900, "VDD_SOC": 300}], 10),
        ([{"VDD_GPU_SOC": 3000, "VDD_CPU_CV": 800, "VIN_SYS_5V0": 1000},
          {"NC": 0, "VDDQ_VDD2_1V8AO": 400}], 24),
    ],
    ids=["orin_nano", "agx_orin"],
)  # fmt: skip
def test_jetson_multiplies_volts_and_amperes_of_the_outer_rails(record, devices, watts):
    machine = Machine()
    for device, rails in enumerate(devices):
        machine.write(f"{HWMON}{device}", name="ina3221", in4_input=9, curr4_input=9999)
        for n, (label, milliamperes) in enumerate(rails.items(), 1):
            files = {f"in{n}_label": label, f"in{n}_input": 5000, f"curr{n}_input": milliamperes}
            machine.write(f"{HWMON}{device}", **files)
    result = record(["sleep", "0.2"], env=machine.env).report
    energy, wall_s = result["energy"], result["run"]["wall_s"]
    assert energy["power_w"] == approx(watts, rel=0.01)
    assert energy["energy_j"] == approx(watts * wall_s * energy["coverage"], rel=0.01)
    assert energy["coverage"] > 0.5


def test_cray_takes_the_node_and_not_its_parts_too(record):
    folder = "sys/cray/pm_counters"
    used = {"energy": 900, "cpu_energy": 300, "memory_energy": 100, "accel0_energy": 400}
    machine = Machine().write(folder, raw_scan_hz=10, **dict.fromkeys(used, "5000 J 16000000 us"))
    grace = {"name": "power_meter", "power1_oem_info": "Module Power Socket 0"}
    machine.write(f"{HWMON}0/device", power1_average=600_000_000, **grace)
    step = {f"{folder}/{name}": f"{5000 + joules} J 16100000 us" for name, joules in used.items()}
    energy = record(machine.script(step), env=machine.env).report["energy"]
    assert energy["energy_j"] == approx(900, rel=0.01)
    assert domains(energy)["accel0"] == (approx(400, rel=0.01), False)


def test_ampere_sums_both_sockets_though_their_labels_are_the_same(record):
    machine = Machine()
    for socket, (cores_w, io_w) in enumerate([(90, 20), (60, 15)]):
        labels = {"name": "apm_xgene", "power1_label": "CPU power", "power2_label": "IO power"}
        powers = {"power1_input": cores_w * 10**6, "power2_input": io_w * 10**6}
        machine.write(f"{HWMON}{socket}", **labels, **powers)
    energy = record(["sleep", "0.1"], env=machine.env).report["energy"]
    assert energy["power_w"] == approx(185, rel=0.01)


def test_zones_are_numbered_in_hexadecimal(record):
    machine = Machine()
    for number in range(12):
        machine.zone(f"{number:x}", f"package-{number // 2}-die-{number % 2}")
    step = {f"{RAPL}:b/energy_uj": 7 * 10**6}
    assert record(machine.script(step), env=machine.env).report["energy"]["energy_j"] == approx(
        7, rel=0.01
    )


def test_perf_gives_rapl_where_powercap_does_not(record):
    """The kernel's clock plays each counter, on a CPU for each socket: a second is a joule."""
    pmu, cpus = "sys/bus/event_source/devices/power", sorted(os.sched_getaffinity(0))[:2]
    machine = Machine().write(pmu, type=1, cpumask=",".join(map(str, cpus)))
    machine.write(f"{pmu}/format", event="config:0-7")
    machine.write(f"{pmu}/events", **dict.fromkeys(["energy-pkg", "energy-ram"], "event=0x00"))
    energy = record(["sleep", "0.3"], env=machine.env).report["energy"]
    if "perf_event_paranoid" in (energy["unavailable"] or ""):
        pytest.skip("this user may not count a whole CPU")
    assert {each["name"] for each in energy["domains"]} == {"packages", "dram"}
    assert energy["power_w"] == approx(2 * len(cpus), rel=0.3)


def test_the_program_starts_without_waiting_for_a_sensor(record):
    """Nothing answers the sensor's first reading until the program runs."""
    machine = Machine().write(f"{HWMON}0/device", name="power_meter")
    os.mkfifo(sensor := machine.root / f"{HWMON}0/device/power1_average")
    answer = f"exec 3<> {sensor}; echo 300000000 > new; mv new {sensor}; sleep 0.1"
    energy = record(["sh", "-c", answer], env=machine.env).report["energy"]
    assert energy["power_w"] == approx(300, rel=0.01)


@pytest.mark.parametrize("missing", [False, True])
def test_hosts_add_up_unless_one_has_no_meter(mpich, build, missing):
    """These hosts share a kernel, so each spells the output its own way to get its own lock."""
    machine = Machine().write(f"{HWMON}0", name="power_meter", power1_average=300_000_000)
    for host in "node2", "node3":
        Path(host).mkdir()
    settings = f"LD_PRELOAD={LIBRARY} RUBATO_OUTPUT={Path.cwd()}/$(hostname)/../a"
    rank = ["sh", "-c", f"{settings} exec {build('launched.c', mpi=mpich)}"]
    hidden = {"MISSING": machine.root / "sys"} if missing else {}
    run(across_hosts(mpich, *rank), env=machine.env | hidden)
    result = report("a")
    energy = result["energy"]
    if missing:
        assert energy["energy_j"] is None and "only 1 of 2 hosts" in energy["unavailable"]
    else:
        assert energy["power_w"] == approx(600, rel=0.01) and energy["domains"][0]["hosts"] == 2
        assert 0 < energy["energy_j"] <= 600 * result["run"]["wall_s"] * 1.001


def test_an_acpi_meter_holds_the_gpu_and_nvml_is_read(record, build):
    library = build("powered/nvml.c", "-shared")
    Path("libnvidia-ml.so.1").symlink_to(library)
    machine = Machine().write("sys/module/nvidia").write(f"{HWMON}0")
    machine.write(f"{HWMON}0/device", name="power_meter", power1_average=400_000_000)
    env = machine.env | {"LD_LIBRARY_PATH": Path.cwd()}
    awaits_nvml = f"until grep -qF {library} /proc/$PPID/maps; do sleep 0.02; done; sleep 0.2"
    energy = record(["sh", "-c", awaits_nvml], env=env).report["energy"]
    powers = {each["name"]: each["power_w"] for each in energy["domains"]}
    assert energy["power_w"] == approx(400, rel=0.01)
    assert powers["gpu-1"] == approx(70, rel=0.01) and powers["gpu-0"] == approx(250, rel=0.3)


def test_without_a_meter_energy_is_unavailable_with_the_remedy(record):
    recording = record(["sleep", "0"], env=Machine().env)
    assert recording.report["run"]["energy_j"] is None
    assert re.search("Energy +unavailable.*--meter", rubato("report", recording.directory).stdout)


def test_without_permission_the_report_says_what_to_ask_for():
    machine = Machine().zone(0, "package-0")
    (machine.root / f"{RAPL}:0/energy_uj").chmod(0)
    bound = ["--bounding-set=-dac_override,-dac_read_search"]
    humble = [require("setpriv"), *bound] if os.geteuid() == 0 else []
    run([*humble, RUBATO, "run", "-o", "a", "--", "sleep", "0"], env=machine.env)
    energy = report("a")["energy"]
    assert energy["energy_j"] is None and "make it readable" in energy["unavailable"]
    machine.write(f"{HWMON}0", name="amdgpu", power1_average=300_000_000)
    run([*humble, RUBATO, "run", "-o", "b", "--", "sleep", "0"], env=machine.env)
    assert "make it readable" in report("b")["energy"]["unread"]
    assert "A meter was not read" in rubato("report", "b").stdout


def test_ranks_that_are_only_preloaded_count_their_host_once(openmpi, build):
    machine = Machine().write(f"{HWMON}0", name="power_meter", power1_average=300_000_000)
    preload = ["env", f"LD_PRELOAD={LIBRARY}", "RUBATO_OUTPUT=a"]
    program = build("launched.c", mpi=openmpi)
    run(openmpi.launch(2, *preload, program), env=machine.env)
    result = report("a")
    assert result["run"]["ranks"] == 2
    assert result["energy"]["power_w"] == approx(300, rel=0.01)
    assert result["energy"]["energy_j"] <= 300 * result["run"]["wall_s"] * 1.001


@pytest.fixture(scope="module")
def burnt(record, build, tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine"))
    grace = {"name": "power_meter", "power1_oem_info": "Module Power Socket 0"}
    machine.write(f"{HWMON}0/device", power1_average=100_000_000, **grace)
    return record([build("powered/plant.c", INCLUDE), "burn"], "--trace", env=machine.env)


def test_regions_get_their_own_joules_and_short_ones_are_marked(burnt):
    regions = {each["name"]: each for each in burnt.report["regions"]}
    for name, watts in ("hot", 100), ("cold", 20):
        assert regions[name]["energy_j"] == approx(watts * regions[name]["time_s"], rel=0.2)
    marked = {name for name, each in regions.items() if each["energy_below_resolution"]}
    assert marked == {"blink"}
    assert "*blink" in rubato("report", burnt.directory).stdout


def integral(levels):
    return sum(watts * (end - start) for (start, watts), (end, _) in zip(levels, levels[1:]))


def test_sql_and_the_exports_hold_the_same_joules(burnt):
    total = approx(burnt.report["run"]["energy_j"], rel=0.001)
    query = "SELECT sum(power_w * duration_s) AS j FROM power WHERE summed"
    assert json.loads(rubato("query", burnt.directory, query, "--json").stdout)[0]["j"] == total
    for form, path in ("perfetto", "a.json"), ("paraver", "a.prv"), ("otf2", "a.otf2"):
        rubato("export", burnt.directory, "--to", form, "-o", path)
    events = json.loads(Path("a.json").read_text())["traceEvents"]
    assert integral([(e["ts"] / 1e6, e["args"]["W"]) for e in events if e["ph"] == "C"]) == total
    kind = re.search(r"(\d+) +Power of Module Power Socket 0 \(mW\)", Path("a.pcf").read_text())[1]
    marks = re.findall(rf"^2:.*:(\d+):{kind}:(\d+)$", Path("a.prv").read_text(), re.M)
    assert integral([(int(ns) / 1e9, int(mw) / 1e3) for ns, mw in marks]) == total
    printed = run([require("otf2-print"), "-Werror", "a.otf2"]).stdout
    metrics = re.findall(r"^METRIC +\d+ +(\d+) .*DOUBLE; ([\d.e+-]+)\)", printed, re.M)
    assert integral([(int(ns) / 1e9, float(watts)) for ns, watts in metrics]) == total
    rubato("import", "a.otf2", "-o", "back")
    assert report("back")["run"]["threads"] == burnt.report["run"]["threads"]


def test_diff_compares_machines_and_says_when_their_meters_differ(burnt, record):
    machine = Machine().write(f"{HWMON}0", name="amdgpu", power1_average=300_000_000)
    other = record(["sleep", "0.1"], env=machine.env)
    energy = json.loads(rubato("diff", burnt.directory, other.directory, "--json").stdout)["energy"]
    assert energy["energy_j"] == [each.report["run"]["energy_j"] for each in (burnt, other)]
    assert energy["comparable"] is False
    assert "cover different things" in rubato("diff", burnt.directory, other.directory).stdout


def test_a_meters_file_gives_the_same_joules_however_a_spreadsheet_saves_it(record):
    recording = record(["sleep", "0.1"], env=Machine().env)
    start, wall_s = (recording.report["run"][key] for key in ("start_unix_s", "wall_s"))
    seconds = range(int(start) - 1, int(start + wall_s) + 3)
    moments = [datetime.datetime.fromtimestamp(second) for second in seconds]
    files = [
        ["time,power (W)"] + [f"{second},120.5" for second in seconds],
        ["\ufeffBench 3;;", "", "DATE;Time;Power [kW]"]
        + [f"{moment:%d.%m.%Y;%H:%M:%S};0,1205\r\n;;" for moment in moments],
        ['"Timestamp","Volts","Energy (J)"']
        + [f'"{m:%m/%d/%Y %I:%M:%S %p}",230,{120.5 * n}' for n, m in enumerate(moments)],
    ]
    for lines in files:
        Path("meter.csv").write_text("\r\n".join(lines))
        output = rubato("energy", recording.directory, "--meter", "meter.csv", "--json").stdout
        assert json.loads(output)["energy_j"] == approx(120.5 * wall_s, rel=0.001)


def test_run_takes_a_meters_file_and_a_bad_one_is_named_by_its_line(record):
    Path("meter.csv").write_text("t (s),power_w\n0,50\n1000,50\n")
    recording = record(["sleep", "0"], "--meter", "meter.csv", env=Machine().env)
    assert recording.report["energy"]["power_w"] == approx(50, rel=0.001)
    for row in "1,lots", "#VALUE!,5", "-1,5", "1,5,5", '1,"1,200"', "1,-3":
        Path("bad.csv").write_text(f"time,W\n0,5\n{row}\n")
        result = rubato("energy", recording.directory, "--meter", "bad.csv", status=1)
        assert "bad.csv:3: " in result.stderr
