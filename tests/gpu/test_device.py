"""`run --gpu` on a real GPU, which nothing else may be using. No setting of it is changed."""

import json
import os
import statistics
import subprocess
import time

import pytest

from harness import RUBATO, TIMEOUT_S, line_of, report, run, started

TURN = line_of("gpu/kernels.cu", "turn")
BYTES = 64 * 256 * 4

# A driver older than the toolkit runs its machine code, but does not compile its PTX.
FLAGS = "-O2", "-arch=native"


@pytest.fixture(autouse=True)
def needs_gpu(has_gpu):
    if not has_gpu:
        pytest.skip("there is no NVIDIA GPU here")


@pytest.fixture
def program(nvcc):
    return nvcc(*FLAGS, "-cudart=static")


def turns(recording):
    gpu = recording.report["gpu"]
    assert gpu["unavailable"] is None
    [work] = [w for w in gpu["works"] if w["site"] and w["site"]["line"] == TURN]
    return work


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_kernels_and_copies_are_counted_exactly_at_their_lines(nvcc, record, runtime):
    recording = record([nvcc(*FLAGS, f"-cudart={runtime}"), 20000, 20])
    work = turns(recording)
    assert (work["name"], work["shape"], work["count"]) == ("turn", "<<<64, 256>>>", 20000)
    works = recording.report["gpu"]["works"]
    copies = {w["name"]: (w["count"], w["bytes"]) for w in works if w["kind"] == "copy"}
    assert copies == {"copy to device": (1, BYTES), "copy to host": (1, BYTES)}
    assert recording.report["gpu"]["devices"][0]["kernels"] == 20030


def test_a_device_keeps_its_identity_when_the_others_are_hidden(program, record):
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        pytest.skip("CUDA_VISIBLE_DEVICES is set, so the last GPU may be another's")
    listing = run(["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]).stdout
    index, uuid = listing.splitlines()[-1].split(", ")
    recording = record([program, 500, 1000], env={"CUDA_VISIBLE_DEVICES": uuid})
    [gpu] = recording.report["gpu"]["devices"]
    assert (gpu["device"], gpu["index"], gpu["uuid"]) == (0, int(index), uuid)


def test_times_are_within_two_percent_of_cuda_events(program, record):
    recording = record([program, 500, 2000])
    events_s = json.loads(recording.stdout)["events_s"]
    assert turns(recording)["time_s"] == pytest.approx(events_s, rel=0.02)


def test_a_quiet_run_has_no_finding_and_no_change(program, record):
    found = record([program, 8000, 1000]).report
    assert (found["findings"], found["changes"]) == ([], [])
    assert found["gpu"]["devices"][0]["kernels"] == 8030
    assert found["gpu"]["devices"][0]["sensors_missing"] is None


def test_a_second_process_on_the_device_is_found_with_its_interval(program, tmp_path):
    command = [RUBATO, "run", "-o", tmp_path, "--gpu", "--", program, 12000, 1000]
    with started(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as job:
        assert job.stderr.readline() == "ready\n"
        time.sleep(3)
        stranger = json.loads(run([program, 4000, 1000]).stdout)
        job.communicate(timeout=TIMEOUT_S)
    found = report(tmp_path)
    [finding] = [each for each in found["findings"] if each["cause"] == "gpu"]
    origin = found["run"]["start_unix_s"]
    assert finding["gpu"]["symptom"] == "shared"
    # The stranger warms up before it starts its clock.
    assert origin + finding["start_s"] == pytest.approx(stranger["start_s"], abs=1)
    assert origin + finding["end_s"] == pytest.approx(stranger["end_s"], abs=0.5)


def test_the_overhead_with_kernels_of_100_microseconds_is_measured(program, record):
    command = [program, 20000, 100]
    same = {"ROUNDS": json.loads(run(command).stdout)["rounds"]}
    ratios = []
    for _ in range(7):
        bare, recording = run(command, env=same), record(command, env=same)
        assert turns(recording)["count"] == 20000
        ratios.append(
            json.loads(recording.stdout)["events_s"] / json.loads(bare.stdout)["events_s"]
        )
    overhead = statistics.median(ratios) - 1
    print(f"overhead {overhead:.2%}, from {min(ratios) - 1:.2%} to {max(ratios) - 1:.2%}")
    if overhead > 0.01:
        pytest.xfail(f"the overhead is {overhead:.2%}, and the goal is 1%")
