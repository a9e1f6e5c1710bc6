"""`run --gpu` from end to end, with a stand-in for NVIDIA's libraries. tests/gpu has the real."""

import json
import os
from pathlib import Path

import pytest

from browser import Page
from chromium import chromium
from harness import ROOT, line_of, require, rubato, run

SOURCE = "gpu/steps.c"


@pytest.fixture(scope="module")
def cuda(build, tmp_path_factory):
    """The program, and the variables under which it and Rubato find the stand-in."""
    folder = tmp_path_factory.mktemp("cuda")
    library = build("gpu/stand_in.c", "-shared", f"-I{ROOT / 'src'}", "-Wl,-soname,libcudart.so")
    (folder / "libcudart.so").write_bytes(library.read_bytes())
    for name in "libcupti.so.12", "libnvidia-ml.so.1":
        (folder / name).symlink_to("libcudart.so")
    return build(SOURCE, f"-L{folder}", "-lcudart", "-pthread"), {"LD_LIBRARY_PATH": folder}


@pytest.fixture(scope="module")
def on_gpu(cuda, record):
    program, variables = cuda

    def on_gpu(task, *options, **more):
        recording = record([program, task], "--gpu", *options, env=variables | more, status=3)
        assert recording.stdout == "done, and dlerror is clear\n"
        return recording

    return on_gpu


@pytest.fixture(scope="module")
def everything(on_gpu):
    return on_gpu("everything")


@pytest.fixture(scope="module")
def traced(on_gpu):
    return on_gpu("everything", "--trace")


@pytest.fixture(scope="module")
def turns(on_gpu):
    return on_gpu("turns")


def query(recording, statement):
    return json.loads(rubato("query", recording.directory, statement, "--json").stdout)


def warned(recording, kind):
    return " ".join(
        each["message"] for each in recording.report["warnings"] if each["kind"] == kind
    )


def test_kernels_and_copies_are_counted_and_timed_exactly_by_shape_and_line(everything):
    works = {
        (work["kind"], work["name"], work["shape"], work["site"]["line"]): (
            work["count"],
            round(work["time_s"] * 1e9),
            work["bytes"],
        )
        for work in everything.report["gpu"]["works"]
        if work["name"] != "last"
    }
    relax, edges, graph, reduce, up = (
        line_of(SOURCE, marker) for marker in ("relax", "edges", "graph", "reduce", "up")
    )
    collective = "ncclDevKernel_AllReduce_Sum_f32"
    assert works == {
        ("kernel", "relax<float>", "<<<64, 256>>>", relax): (1500, 30_000_000, None),
        ("kernel", "relax<float>", "<<<8, 256>>>", edges): (1000, 10_000_000, None),
        ("kernel", "relax<float>", "<<<16, 256>>>", edges): (500, 5_000_000, None),
        ("kernel", "<b>node</b>", "<<<1, 32>>>", graph): (40, 200_000, None),
        ("collective", collective, "<<<2, 512>>>", reduce): (10, 10_000, None),
        ("copy", "copy to device", None, up): (10, 4090, 40960),
    }


def test_the_last_records_are_fetched_at_exit_and_a_forked_child_repeats_none(everything):
    [gpu] = everything.report["gpu"]["devices"]
    assert (gpu["name"], gpu["index"]) == ("Stand-in GPU", 3)
    assert (gpu["kernels"], gpu["copies"]) == (3051, 10)
    assert not warned(everything, "gpu_records_lost")


def test_calls_of_the_runtime_are_sites_and_the_drivers_within_them_are_not(everything):
    calls = {name: count for name, (count, _) in everything.calls.items() if name.startswith("cu")}
    calls.pop("cudaDeviceReset", None)  # the forked child's
    assert calls == {"cudaLaunchKernel": 3011, "cudaGraphLaunch": 10, "cudaMemcpy": 10}


def test_a_gpu_that_two_threads_feed_is_busy_with_the_kernels_of_both(turns):
    [gpu] = turns.report["gpu"]["devices"]
    assert gpu["busy_s"] == pytest.approx(3, abs=0.01)


def test_a_launch_keeps_its_line_through_a_long_loop_of_queries(turns):
    lines = {work["name"]: work["site"]["line"] for work in turns.report["gpu"]["works"]}
    assert lines == {name: line_of(SOURCE, name) for name in ("before", "between", "after")}


def test_an_nvtx_range_is_a_region(everything):
    assert [(each["name"], each["count"]) for each in everything.report["regions"]] == [
        ("step", 1500)
    ]


def test_the_report_and_sql_have_the_same_kernels(everything):
    assert "relax<float><<<64, 256>>>  from " in rubato("report", everything.directory).stdout
    statement = "SELECT sum(w.count) AS n FROM gpu_work w JOIN sites USING (site) WHERE line = {}"
    assert query(everything, statement.format(line_of(SOURCE, "edges"))) == [{"n": 1500}]
    assert query(everything, "SELECT kernels FROM gpus") == [{"kernels": 3051}]


def test_the_page_shows_gpus_and_kernels_with_their_names_as_text(everything):
    require("chromedriver")
    with chromium() as driver:
        page = Page(driver, everything.directory)
        assert "Stand-in GPU" in page.text("#gpu")
        assert "<b>node</b><<<1, 32>>>" in page.texts("#gpu td")
        assert (page.all("#gpu b"), page.complaints()) == ([], [])


def test_a_traced_copy_lies_within_the_call_that_made_it(traced):
    copies = query(traced, "SELECT * FROM gpu_work WHERE kind = 'copy' ORDER BY start_s")
    calls = query(traced, "SELECT * FROM events WHERE call = 'cudaMemcpy' ORDER BY start_s")
    assert len(copies) == len(calls) == 10
    doubt_s = 2e-4  # between the cycle counter and the clock, on a busy machine
    for copy, call in zip(copies, calls):
        assert call["start_s"] - doubt_s < copy["start_s"]
        assert copy["end_s"] < call["start_s"] + call["duration_s"] + doubt_s


def test_perfetto_shows_each_kernel_on_its_stream(traced):
    rubato("export", traced.directory, "--to", "perfetto", "-o", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    kernels = [event for event in events if event.get("cat") == "kernel"]
    assert len(kernels) == 3041
    [row] = {(event["pid"], event["tid"]) for event in kernels}
    names = [
        e["args"] for e in events if e["name"] == "thread_name" and (e["pid"], e["tid"]) == row
    ]
    assert names == [{"name": "GPU 3, stream 7"}]


@pytest.mark.alone
def test_another_process_on_the_device_is_found_and_named(on_gpu):
    recording = on_gpu("shared", STRANGER=os.getpid())
    [finding] = [each for each in recording.report["findings"] if each["cause"] == "gpu"]
    [slow] = query(
        recording,
        "SELECT min(start_s) AS start, max(end_s) AS end FROM gpu_work WHERE time_s / count > 0.04",
    )
    assert finding["start_s"] == pytest.approx(slow["start"], abs=0.4)
    assert finding["end_s"] == pytest.approx(slow["end"], abs=0.4)
    assert finding["lost_s"] == pytest.approx(0.6, abs=0.3)
    assert finding["culprit"]["name"] == Path("/proc/self/comm").read_text().strip()
    assert (finding["gpu"]["symptom"], finding["gpu"]["work"]) == ("shared", "solve")
    assert [site["line"] for site in finding["sites"]] == [line_of(SOURCE, "solve")]


def test_a_gpu_has_the_power_of_its_meter(on_gpu, tmp_path):
    (tmp_path / "sys/module/nvidia").mkdir(parents=True)
    [gpu] = on_gpu("everything", RUBATO_SYSROOT=tmp_path).report["gpu"]["devices"]
    assert gpu["power_w"] == pytest.approx(300, rel=0.01)


def test_records_that_cupti_lost_are_counted_and_shown(on_gpu):
    recording = on_gpu("losses")
    assert "dropped 2 records, and gave no time for 3" in warned(recording, "gpu_records_lost")
    [work] = recording.report["gpu"]["works"]
    assert (work["count"], work["time_s"]) == (3, None)


def test_a_process_that_a_script_starts_is_recorded_though_it_uses_no_cpu(cuda, record):
    program, variables = cuda
    recording = record(["sh", "-c", '"$0" losses; exit 0', program], "--gpu", env=variables)
    assert [work["count"] for work in recording.report["gpu"]["works"]] == [3]


def test_an_exit_that_skips_the_handlers_loses_only_the_last_records_and_says_so(on_gpu):
    recording = on_gpu("abrupt", "--trace")
    assert "may be missing" in warned(recording, "gpu_records_lost")
    [work] = recording.report["gpu"]["works"]
    assert 0 < work["count"] <= 50


@pytest.mark.parametrize(
    "variables, reason",
    [
        ({"STAND_IN_TAKEN": 1}, "MULTIPLE_SUBSCRIBERS"),
        ({"STAND_IN_VERSION": 140000}, "version is 140000"),
        ({"RUBATO_CUPTI": "/absent/libcupti.so"}, "/absent/libcupti.so: cannot open"),
        ({"CUDA_INJECTION64_PATH": "libm.so.6"}, "names another tool"),
    ],
)
def test_a_program_that_cannot_be_recorded_runs_and_the_report_says_why(
    cuda, record, variables, reason
):
    program, usual = cuda
    bare = run([program, "losses"], env=usual | variables, status=3)
    recording = record([program, "losses"], "--gpu", env=usual | variables, status=3)
    assert recording.stdout == bare.stdout
    assert reason in recording.report["gpu"]["unavailable"]
    assert reason in warned(recording, "no_gpu_data")


def test_without_a_driver_the_report_says_so(on_gpu):
    has_driver = Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()
    reason = "did not start CUDA" if has_driver else "no NVIDIA driver"
    assert reason in warned(on_gpu("nothing"), "no_gpu_data")


def test_without_the_option_cuda_is_left_alone(cuda, record):
    program, variables = cuda
    recording = record([program, "losses"], env=variables, status=3)
    assert recording.report["gpu"] is None
    assert "cudaLaunchKernel" not in recording.calls
