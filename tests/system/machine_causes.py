"""Disturbances that take root or whose strength depends on the machine: `make test-causes`."""

import ctypes
import os
import platform
import random
import struct
import time
from pathlib import Path

import pytest

from disturbed import DISTURBED_S, disturbed, noise, pid_of, repeat, stepper
from harness import PROGRAMS, require, run

LIBC = ctypes.CDLL(None, use_errno=True)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root")


def system_call(number, *arguments):
    words = [word if isinstance(word, bytes) else ctypes.c_long(word) for word in arguments]
    if (result := LIBC.syscall(number, *words)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@needs_root
def test_a_throttled_link_is_the_network(openmpi, build):
    def throttle():
        inside = ["nsenter", "--net", "-t", Path("host").read_text().strip(), require("tc")]
        shape = "tbf rate 200mbit burst 32kb latency 100ms".split()
        run([*inside, "qdisc", "add", "dev", "near", "root", *shape])
        time.sleep(DISTURBED_S)
        run([*inside, "qdisc", "del", "dev", "near", "root"])

    launch = ["unshare", "--net", PROGRAMS / "two_hosts.sh"]
    outcome = disturbed([*launch, *stepper(build, openmpi, "exchange")], throttle)
    finding = outcome.finding("network")
    assert finding["ranks"] == [0, 1] and "far" in finding["hosts"]
    assert finding["sites"][0]["call"] == "MPI_Sendrecv_replace"


@needs_root
def test_pages_that_the_kernel_reclaims_are_paging(openmpi, build):
    process_madvise, page_out = 440, 21

    def reclaim():
        pid = pid_of(0)
        maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
        (line,) = [line for line in maps if line.endswith("state.0")]
        start, end = (int(word, 16) for word in line.split()[0].split("-"))
        area, target = struct.pack("PN", start, end - start), os.pidfd_open(pid)

        def once():
            system_call(process_madvise, target, area, 1, page_out, 0)
            time.sleep(0.005)

        repeat(once)
        if int(Path(f"/proc/{pid}/stat").read_text().split()[11]) < 1000:
            pytest.skip("the kernel took hardly any pages of the file away")

    command = openmpi.launch(1, *stepper(build, openmpi, "mapped"))
    assert disturbed(command, reclaim).finding("paging")["evidence"]["faults"] > 0


def test_a_flood_of_interrupts_is_a_slow_cpu(openmpi, build):
    """Timer sampling of one process at 20 kHz. Much more, or CPU-wide, can hang a machine."""
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, size, cpu_clock, period_ns, exclude_kernel = 1, 64, 0, 50_000, 1 << 5
    event = struct.pack("IIQQ16xQ16x", software, size, cpu_clock, period_ns, exclude_kernel)

    def interrupt():
        descriptor = system_call(perf_event_open, event, pid_of(1), -1, -1, 0)
        time.sleep(DISTURBED_S)
        os.close(descriptor)

    command = openmpi.launch(2, *stepper(build, openmpi, "compute"))
    assert disturbed(command, interrupt).finding("slow_cpu")["ranks"] == [1]


def test_a_neighbour_that_streams_memory_is_named():
    """xz looks all over some 10 MB, so it suffers where its CPUs share a larger cache."""
    chooser = random.Random(1)
    words = [chooser.randbytes(4).hex() for _ in range(20_000)]
    Path("words").write_text(" ".join(chooser.choices(words, k=2_000_000)))
    Path("ready").touch()
    progress = []

    def stream():
        io = Path(f"/proc/{pid_of(0)}/io")
        for action in lambda: noise("memory", rank=0), lambda: time.sleep(DISTURBED_S):
            before = int(io.read_text().split()[1])
            action()
            progress.append(int(io.read_text().split()[1]) - before)

    outcome = disturbed([require("xz"), "-4", "words"], stream, 2)
    if progress[0] > 0.75 * progress[1]:
        pytest.skip("the neighbour hardly slowed xz: the CPUs share no cache at present")
    finding = outcome.finding("slow_memory")
    assert finding["culprit"]["name"] == "rubato-noise"
