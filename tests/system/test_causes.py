"""Real disturbances that any machine can make. The others are in machine_causes.py."""

import contextlib
import fcntl
import signal
import time
from pathlib import Path

import pytest

import quota
from disturbed import CPUS, DISTURBED_S, RECORDING, disturbed, noise, pid_of, stepper
from harness import line_of, rubato
from watching import cpu_times

SOURCE = "mpi/stepper.c"


def test_a_busy_process_is_named_with_its_rank_and_line(mpi, build):
    truth = {}
    command = mpi.launch(2, *stepper(build, mpi, "compute"))
    before = cpu_times()
    outcome = disturbed(command, lambda: truth.update(noise("cpu")))
    if any(now - before.get(pid, now) > 0.2 for pid, now in cpu_times().items()):
        pytest.skip("another process was busy too, and may rightly be the culprit")
    finding = outcome.finding("preempted")
    assert 1 in finding["ranks"]
    assert (finding["culprit"]["name"], finding["culprit"]["pid"]) == ("rubato-noise", truth["pid"])
    assert [site["line"] for site in finding["sites"]] == [line_of(SOURCE, "meet")] * 2
    assert f"rubato-noise (pid {truth['pid']})" in rubato("report", RECORDING).stdout


@pytest.mark.parametrize("waiting", [[], ["polling"]], ids=["blocking", "polling"])
def test_a_stop_costs_its_length_and_the_waiting_rank_is_its_victim(openmpi, build, waiting):
    command = openmpi.launch(2, *stepper(build, openmpi, "compute", *waiting))
    outcome = disturbed(command, lambda: noise("stop"))
    finding = outcome.finding("stopped")
    assert (finding["ranks"], finding["victims"]) == ([1], 1)
    held_s = finding["evidence"]["held_s"]
    # On a busy machine the stop shares its loss with what held the other rank up meanwhile.
    others_s = outcome.report["lost_s"] + outcome.report["minor_lost_s"] - finding["lost_s"]
    assert 0.7 * held_s - others_s <= finding["lost_s"] <= 1.3 * held_s


def test_a_cpu_quota_is_throttling(openmpi, build):
    if not quota.hierarchy():
        pytest.skip("no CPU controller of cgroups is writable")

    def throttle():
        with quota.limited(pid_of(1), 0.25):
            time.sleep(DISTURBED_S)

    command = openmpi.launch(2, *stepper(build, openmpi, "compute"))
    assert disturbed(command, throttle).finding("throttled")["ranks"] == [1]


def test_a_file_that_another_process_holds_is_named(openmpi, build):
    def lease(file):
        with contextlib.suppress(BlockingIOError):
            return fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK) == 0

    def hold():
        with open("state.1") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGWINCH)
            while not lease(file):
                pass
            time.sleep(DISTURBED_S)

    command = openmpi.launch(2, *stepper(build, openmpi, "save"))
    finding = disturbed(command, hold).finding("io")
    assert 1 in finding["ranks"]
    assert Path(finding["file"]).name == "state.1"
    assert finding["sites"][0]["line"] == line_of(SOURCE, "open")


def test_memory_on_another_node_gets_a_warning(openmpi, build):
    """The pages are where they are, and a made-up /sys puts every CPU on a further node."""
    nodes = sorted(Path("/sys/devices/system/node").glob("node[0-9]*"))
    if [node.name for node in nodes] != ["node0"] or not Path("/proc/self/numa_maps").exists():
        pytest.skip("it takes a kernel with NUMA and a host with one node")
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("a seccomp filter may forbid move_pages")
    root = Path("root/sys/devices/system/node")
    for name, cpus in ("node0", "1023"), ("node1", f"0-{CPUS[-1]}"):
        (root / name).mkdir(parents=True)
        (root / name / "cpulist").write_text(f"{cpus}\n")
    (root / "has_cpu").write_text("0-1\n")
    moved = ["env", f"RUBATO_SYSROOT={Path('root').resolve()}"]
    command = openmpi.launch(2, *moved, *stepper(build, openmpi, "memory"))
    warnings = disturbed(command, lambda: None).report["warnings"]
    (message,) = [warning["message"] for warning in warnings if warning["kind"] == "remote_memory"]
    assert "2 of 2 ranks" in message and "100%" in message
