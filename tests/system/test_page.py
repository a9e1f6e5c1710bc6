"""The page of `rubato report --html`, in Chromium. No test may cause a console message."""

import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import Page, generate
from chromium import chromium
from disturbed import RECORDING, disturbed, noise, stepper
from harness import PROGRAMS, report, require, rubato, run

COMPUTATION = "#map-computation .plot"
SLOW_JOB = ["--ranks=64", "--hosts=4", "--slow-rank=37"]


@pytest.fixture(scope="module")
def driver():
    require("chromedriver")
    with chromium() as driver:
        yield driver


@pytest.fixture
def visit(driver):
    pages = []

    def visit(recording):
        pages.append(Page(driver, recording))
        pages[-1].settle()
        return pages[-1]

    yield visit
    for page in pages:
        assert page.complaints() == []
        assert page.requests() == [page.path.as_uri()]


@pytest.fixture
def script():
    """The source that a generated job claims to have."""
    path = Path("job.py").resolve()
    path.write_text("".join(f"statement({number})\n" for number in range(1, 41)))
    return path


@pytest.fixture
def local_job(script):
    return lambda *options: generate(*options, f"--source={script}", "--here")


def test_a_click_leads_from_a_real_finding_to_its_line(visit, build, openmpi):
    command = openmpi.launch(2, *stepper(build, openmpi, "compute"))
    outcome = disturbed(command, lambda: noise("cpu"))
    finding = outcome.finding("preempted")
    entry = f"#finding-{outcome.report['findings'].index(finding) + 1}"
    page = visit(RECORDING)
    assert page.text("h1") in rubato("report", RECORDING).stdout
    assert finding["message"] in page.text(entry) and finding["advice"] in page.text(entry)
    assert not page.shows(f"{entry} mark")

    page.one(f"{entry} summary").click()
    assert page.shows(f"{entry} mark")
    line = finding["sites"][-1]["line"]
    source = (PROGRAMS / "mpi/stepper.c").read_text().splitlines()
    assert page.all(f"{entry} mark .number")[-1].text == str(line)
    assert page.texts(f"{entry} mark .code")[-1] == source[line - 1]
    assert "kept off its CPU" in page.text(entry) and "Unavailable: factors" in page.text(entry)


def test_an_outline_opens_its_finding(visit, local_job):
    page = visit(local_job(*SLOW_JOB))
    page.pointer_at(COMPUTATION, 0.5, 37.5 / 64).click().perform()
    assert page.has_focus("#finding-1[open] > summary")
    assert [mark.text for mark in page.all("#finding-1 mark .code")] == [
        "statement(30)",
        "statement(10)",
    ]


def test_the_keyboard_alone_goes_from_a_finding_to_the_map_and_back(visit, local_job):
    page = visit(local_job(*SLOW_JOB))
    page.tab_to("#finding-1 > summary")
    page.press(Keys.ENTER)
    assert page.shows("#finding-1 mark") and page.text("#finding-1 mark .code") == "statement(30)"
    page.tab_to("#finding-1 button")
    page.press(Keys.ENTER)
    assert page.has_focus(COMPUTATION)
    assert "rank 37 on node2" in page.text("#tooltip") and "50% of" in page.text("#tooltip")
    assert page.texts(f"{COMPUTATION} .rank") == [str(rank) for rank in range(29, 46)]

    page.press(Keys.DOWN)
    assert "rank 38" in page.text("#tooltip") and "finding" not in page.text("#tooltip")
    page.press("0")
    assert page.texts(f"{COMPUTATION} .host")[1:] == ["node1", "node2", "node3"]
    page.press(Keys.UP, Keys.ENTER)
    assert page.has_focus("#finding-1 > summary")


def test_the_keyboard_sorts_and_reads_the_matrix(visit):
    page = visit(generate("--ranks=16"))
    calls = "#site-table tbody td:nth-child(2)"
    assert page.texts(calls) == ["MPI_Allreduce", "MPI_Send", "write"]
    page.tab_to("#site-table th:last-child button")
    page.press(Keys.ENTER)
    assert page.texts(calls) == ["MPI_Send", "write", "MPI_Allreduce"]
    page.press(Keys.SPACE)
    assert page.texts(calls) == ["MPI_Allreduce", "write", "MPI_Send"]
    assert page.texts("#site-table [aria-sort=ascending]") == ["Sent"]

    page.tab_to("#matrix .plot")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT)
    assert page.text("#tooltip") == "rank 1 to 2\n9.60 MB in 1,200 messages"
    assert "154 kB sent by collectives" in page.text("#matrix")


def test_one_slow_rank_of_4096_is_seen_and_named(visit):
    # This length has as many cells as a map may, so no run makes the page much larger.
    page = visit(generate("--ranks=4096", "--hosts=64", "--seconds=19", "--slow-rank=2741"))
    assert page.path.stat().st_size <= 10_000_000
    before, during = (page.pixels(f"{COMPUTATION} canvas", across) for across in (0.2, 0.5))
    marked = [y for y, colour in enumerate(during) if colour != before[y]]
    assert len(set(before)) == 1 and 3 <= len(marked) <= 4
    assert marked[0] <= len(during) * 2741 / 4096 <= marked[-1] + 1
    assert "rank 2741 on node42" in page.hover(COMPUTATION, 0.5, (marked[1] + 0.5) / len(during))


def test_dragging_zooms_all_maps_and_hosts_keep_their_ranks_together(visit):
    page = visit(generate(*SLOW_JOB, "--round-robin"))
    start = page.pointer_at(COMPUTATION, 0.25, 16.5 / 64).click_and_hold()
    page.pointer_at(COMPUTATION, 0.75, 31.5 / 64, start).release().perform()
    for activity in "computation", "communication", "io":
        assert page.texts(f"#map-{activity} .host") == ["node1"]
        assert page.texts(f"#map-{activity} .rank") == [str(rank) for rank in range(1, 64, 4)]
    page.button("Whole run").click()
    assert len(page.texts("#map-io .host")) == 4


def test_a_zoomed_map_moves_with_shift_and_zooms_out_again(visit):
    page = visit(generate("--ranks=32"))
    page.button("Zoom in").click()
    assert page.texts(f"{COMPUTATION} .rank") == [str(rank) for rank in range(8, 24)]
    held = ActionChains(page.driver, duration=0).key_down(Keys.SHIFT)
    start = page.pointer_at(COMPUTATION, 0.5, 0.75, held).click_and_hold()
    page.pointer_at(COMPUTATION, 0.5, 0.5, start).release().key_up(Keys.SHIFT).perform()
    assert page.texts(f"{COMPUTATION} .rank") == [str(rank) for rank in range(12, 28)]
    page.press("-")
    assert page.button("Whole run").get_attribute("aria-disabled") == "true"


def test_a_change_is_shown_apart_and_opens_from_the_map(visit, local_job):
    page = visit(local_job(*SLOW_JOB, "--more-work"))
    assert page.text("h1").startswith("No time was lost") and not page.all("#findings")
    page.pointer_at(COMPUTATION, 0.5, 37.5 / 64).click().perform()
    assert "It may have had more work." in page.text("#change-1")
    assert page.shows("#change-1 mark")


def test_code_that_never_repeats_is_hatched(visit):
    rubato("run", "-o", "once", "--", "sh", "-c", "cat /dev/null; exec sleep 1")
    page = visit("once")
    assert "cannot be judged" in page.hover(COMPUTATION, 0.6, 0.5)
    assert len(set(page.pixels(f"{COMPUTATION} canvas", 0.6)[:12])) == 2


def test_factors_show_with_counters_and_say_why_not_without(visit):
    page = visit(generate("--slow-rank=1", "--slow-memory", "--counters"))
    page.one("#finding-1 summary").click()
    shown = dict(zip(page.texts(".factors th"), page.texts(".factors td:nth-child(3)")))
    times = dict(zip(page.texts(".factors th"), page.texts(".factors td:nth-child(2)")))
    assert float(shown["stalls"].rstrip("%")) > 90
    assert (times["memory"], shown["memory"]) == ("unavailable", "")

    rubato("report", generate("--slow-rank=1", "--slow-memory", name="bare"), "--html", "bare.html")
    assert "it takes hardware counters" in Path("bare.html").read_text()


def test_the_graph_marks_the_slowed_computation(visit):
    page = visit(generate(*SLOW_JOB))
    names = ["MPI_Send in job.py:10", "MPI_Allreduce in job.py:20", "write in job.py:30"]
    assert page.texts(".node .name") == names and len(page.all(".edge")) == 3
    assert page.texts(".edge.slowed text")[0].endswith("to MPI_Send in job.py:10, finding 1")


def test_a_killed_run_says_so_and_where_its_ranks_were(visit):
    recording = generate("--ranks=8", "--killed")
    Path(recording, "extra.host.blocks").write_text("no block")
    page = visit(recording)
    assert page.text("h1").startswith("Incomplete: 8 ranks never ended")
    assert "ranks 0-7 on node0: in MPI_Allreduce (step, job.py:20)" in page.text("#last-seen")
    warnings = [warning["message"] for warning in report(recording)["warnings"]]
    assert warnings and page.texts(".warning") == warnings


def test_a_recording_of_nothing_has_no_figures(visit):
    rubato("run", "-o", "nothing", "--", "true")
    for path in Path("nothing").glob("*.host.blocks"):
        path.unlink()
    page = visit("nothing")
    assert "Nothing was recorded" in page.text("h1")
    assert not page.all("#heat, #efficiency")
    assert "too small to list\nunavailable" in page.text("#run")


def test_a_file_that_changed_after_the_start_lends_no_line(visit, local_job, script):
    recording = local_job(*SLOW_JOB)
    script.write_text("edited\n" * 40)
    os.utime(script, (0, report(recording)["run"]["start_unix_s"] + 1))
    page = visit(recording)
    page.one("#finding-1 summary").click()
    assert "the file has changed since the run started" in page.text("#finding-1")
    assert not page.all("mark") and "edited" not in page.path.read_text()


def test_a_source_that_is_not_what_was_built_lends_no_line(visit, openmpi):
    source = Path(shutil.copy(PROGRAMS / "mpi/stepper.c", ".")).resolve()
    make = [require("mpicc.openmpi"), "-g", source, "-o", "program"]
    run(make)
    source.write_text("\n" + source.read_text())
    os.utime("program", (0, source.stat().st_mtime - 1))
    Path("done").touch()
    rubato("run", "-o", "job", "--", *openmpi.launch(1, "./program"))
    page = visit("job")
    assert "edited after the program was built" in page.texts("#site-table .source")[0]
    assert not page.all("mark")

    run(make)
    later = rubato("report", "job", "--html", "-").stdout
    assert "the program was rebuilt" in later and "MPI_Finalize();" not in later


def test_a_script_is_quoted_only_where_the_recording_was_written(script):
    recording = generate("--slow-rank=1", f"--source={script}")
    foreign = rubato("report", recording, "--html", "-").stdout
    assert "ran on another machine" in foreign and "statement(" not in foreign
    Path(recording, "run.id").touch()
    assert "statement(10)" in rubato("report", recording, "--html", "-").stdout


def test_markup_and_control_characters_stay_text(visit):
    markup = "<!--<script></script></noscript><img src=x>&lt;{{data}}'\"\\"
    name = markup + os.fsdecode(b"\x1b[2J\n\xff") + "\u202e"
    shown = markup + r"\x1b[2J\x0a\xff\xe2\x80\xae"
    source = Path("<b>&amp;\x07.py").resolve()
    source.write_bytes(os.fsencode(name.replace("\n", "") + "\n") * 40)
    names = [f"--name={name}", f"--source={source}"]
    page = visit(generate("--hosts=2", "--slow-rank=1", "--here", *names))
    page.one("#finding-1 summary").click()
    assert page.text(".command") == f"job {shown}"
    assert f"rank 1 on {shown}1" in page.text("#finding-1")
    assert f"with {shown} (pid" in page.text("#finding-1")
    assert f"in {shown}, <b>&amp;\\x07.py:10" in page.text("#finding-1")
    assert page.text("#finding-1 mark .code") == shown.replace(r"\x0a", "")
    assert f"on {shown}1" in page.hover(COMPUTATION, 0.5, 0.75)
    assert shown in page.driver.title
    assert not page.all("img, b") and len(page.all("script")) == 2
    assert all(letter.isprintable() for letter in page.texts("main")[0])


def test_the_theme_follows_the_system_and_the_button(visit, driver):
    def lightness():
        return sum(page.pixels(f"{COMPUTATION} canvas", 0.2)[0][:3]) / 3

    scheme = {"name": "prefers-color-scheme", "value": "dark"}
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
    page = visit(generate())
    dark = lightness()
    page.button("Light").click()
    light = lightness()
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert dark < 80 and light > 200


def test_a_narrow_window_needs_no_sideways_scrolling(visit, driver, local_job):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 2, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page = visit(local_job(*SLOW_JOB, "--name=" + "long" * 30))
    page.one("#finding-1 summary").click()
    width = driver.execute_script("return document.documentElement.scrollWidth")
    driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 360


def test_without_scripts_the_page_is_the_text_report(driver):
    recording = generate("--slow-rank=1", "--name=</pre></noscript><b>&lt;")
    driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page = Page(driver, recording)
    finally:
        driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert page.texts("pre") == [rubato("report", recording).stdout]


def test_the_policy_keeps_even_a_foreign_script_off_the_network(driver):
    asked = []

    class Server(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    attempt = """
        const [address, done] = arguments;
        const image = Object.assign(new Image(), { src: address });
        const attempts = [image.decode(), fetch(address, { mode: "no-cors" })];
        Promise.allSettled(attempts).then(() => done());
    """
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        Path("plain.html").write_text("<!DOCTYPE html>")
        driver.get(Path("plain.html").resolve().as_uri())
        driver.execute_async_script(attempt, f"{address}/plain")
        Page(driver, generate())
        driver.execute_async_script(attempt, f"{address}/page")
        server.shutdown()
    assert set(asked) == {"/plain"}


def test_a_trace_has_a_timeline_that_zooms_to_a_wait(visit, build, record, openmpi):
    recording = record(openmpi.launch(2, build("mpi/waits.c", mpi=openmpi)), "--trace")
    sql = "SELECT start_s + wait_s / 2 AS at_s FROM waits WHERE kind = 'late_sender'"
    rows = rubato("query", recording.directory, f"{sql} ORDER BY wait_s DESC", "--csv").stdout
    trace, plot = recording.report["trace"], "#trace .plot"
    across = (float(rows.split()[1]) - trace["start_s"]) / (trace["end_s"] - trace["start_s"])
    page = visit(recording.directory)
    assert "100% late sender" in page.hover(plot, across, 0.25)
    assert "100% on the critical path" in page.hover(plot, across, 0.75)

    labels = page.texts(f"{plot} text")
    page.one(plot).send_keys("+++")
    assert page.texts(f"{plot} text") != labels
    page.button("Whole trace").click()
    assert page.texts(f"{plot} text") == labels
    page.one("#wait-table summary").click()
    assert "MPI_" in page.text("#wait-table mark")
