"""`rubato plot`, and the same plots on the page."""

import json
import os
import struct
import zlib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from browser import Page
from chromium import chromium
from harness import require, rubato

FIRST_COLOUR = bytes.fromhex("0b5cad")
STEPS = 100_000
HOSTILE = "../<img src=x>"


def pixels_of(path):
    """The rows of a PNG of three bytes a pixel."""
    data = Path(path).read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    at, packed = 8, b""
    while at < len(data):
        size, kind = struct.unpack(">I4s", data[at : at + 8])
        packed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    raw, stride = zlib.decompress(packed), 3 * width + 1
    above = bytearray(stride + 2)
    for y in range(height):
        method, row = raw[y * stride], bytearray(3) + raw[y * stride + 1 : (y + 1) * stride]
        for x in range(3, len(row) if method else 0):
            left, up, corner = row[x - 3], above[x], above[x - 3]
            if method == 4:
                guess = left + up - corner
                row[x] = row[x] + min(left, up, corner, key=lambda v: abs(guess - v)) & 255
            else:
                row[x] = row[x] + (left, up, (left + up) // 2)[method - 1] & 255
        above = row
        yield bytes(row[3:])


@pytest.fixture(scope="module")
def recording(openmpi, build, record):
    steps = build("sampled/steps.c", mpi=openmpi)
    wanted = f"F1:page-faults,F1ms:page-faults,F100:task-clock,{HOSTILE}"
    return record(openmpi.launch(2, steps, STEPS, 1), "--event", wanted).directory


def test_it_writes_all_counters_and_a_picture_for_each_event(recording):
    result = rubato("plot", recording, "-u", "ms", "-o", "plots")
    stems = ["all_papi_counters", "page-faults", "task-clock"]
    assert result.stdout.split() == [f"plots/{s}.{kind}" for s in stems for kind in ("png", "svg")]
    assert len(os.listdir("plots")) == 6
    assert f"{HOSTILE} was not sampled" in result.stderr
    for stem in stems:
        assert ElementTree.parse(f"plots/{stem}.svg").getroot().tag.endswith("svg")
        assert Path(f"plots/{stem}.svg").stat().st_size < 1e6


def test_an_event_is_split_by_core_and_frequency_and_no_sample_is_left_out(recording):
    listing = json.loads(rubato("plot", recording, "--json", "--format", "svg").stdout)
    everything, faults, _ = listing["pictures"]
    assert everything["samples"] == sum(event["count"] for event in listing["samples"]) > 2 * STEPS
    assert {name.split(":")[2] for name in faults["series"]} == {"F1", "F1ms"}
    one = json.loads(rubato("plot", recording, "--json", "--format=svg", "--rank=1").stdout)
    assert one["pictures"][2]["samples"] == STEPS // 100 + 1


def test_a_count_that_steps_up_once_is_drawn_so(build, record):
    command = ["taskset", "-c", min(os.sched_getaffinity(0)), build("sampled/threads.c")]
    recording = record([*command, 1, 5000, 300], "--event=F5ms:page-faults")
    rubato("plot", recording.directory, "--format=png")
    rows = [row.count(FIRST_COLOUR) for row in pixels_of("page-faults.png")][:560]
    # The worker's count lies along the top, and that of the idle first thread along the bottom.
    assert max(rows[:100]) > 30 and max(rows[-40:]) > 30 and max(rows[100:-40]) < 30


def test_wrong_requests_are_refused_with_the_cause(recording, record):
    assert "ns, us, ms or s" in rubato("plot", recording, "-u", "h", status=2).stderr
    assert "no samples of rank 9" in rubato("plot", recording, "--rank=9", status=1).stderr
    assert "Not a directory" in rubato("plot", recording, "-o", "/dev/null", status=1).stderr
    assert "run --event" in rubato("plot", record(["true"]).directory, status=1).stderr
    assert os.listdir() == []


def test_the_page_has_the_same_plots_and_stays_small(recording):
    require("chromedriver")
    with chromium() as driver:
        page = Page(driver, recording)
        assert page.path.stat().st_size < 400_000
        assert page.texts("#samples figcaption strong") == [
            "All counters",
            "page-faults",
            "task-clock",
        ]
        assert f"F10ms:{HOSTILE} none unavailable" in page.text("#sampled-events")
        assert len(page.all("#samples figure:nth-child(2) path")) >= 2
        page.button("Show rates").click()
        assert page.texts("#samples figcaption small")[1] == "count a second"
        assert page.complaints() == []
