"""The FILE of `rubato report --html`."""

import os
import stat
from pathlib import Path

import pytest

from browser import generate
from harness import RUBATO, rubato, run


@pytest.fixture
def job():
    return generate()


@pytest.mark.parametrize(
    "words", [["--html", "a", "--json"], ["--json", "--html=a"], ["--html"], ["--html", ""]]
)
def test_wrong_usage_exits_with_2_and_writes_nothing(job, words):
    assert "--help" in rubato("report", job, *words, status=2).stderr
    assert os.listdir() == [job]


def test_an_option_is_not_taken_for_the_file(job):
    assert "not an option" in rubato("report", job, "--html", "--json", status=2).stderr


def test_an_earlier_page_is_replaced_and_stays_private(job):
    Path("page.html").touch(0o600)
    for recording in job, generate("--name=other", name="other.rubato"):
        assert rubato("report", recording, "--html", "page.html").stdout == ""
    assert Path("page.html").read_text() == rubato("report", recording, "--html", "-").stdout
    assert stat.S_IMODE(os.stat("page.html").st_mode) == 0o600


def test_nothing_else_is_replaced(job):
    Path("index.html").write_text("<!DOCTYPE html>mine")
    Path("link.html").symlink_to("index.html")
    os.mkfifo("pipe")
    recorded = {path: path.read_bytes() for path in Path(job).iterdir()}
    for name, cause in [
        ("index.html", "not a page of Rubato's"),
        ("link.html", "not a plain file"),
        ("pipe", "not a plain file"),
        (job, "is a directory"),
        (f"{job}/0.host.blocks", "part of a recording"),
        (f"{job}/new.blocks", "part of a recording"),
        ("absent/page.html", "No such file"),
    ]:
        message = rubato("report", job, "--html", name, status=1).stderr
        assert name in message and cause in message
    assert Path("link.html").read_text() == "<!DOCTYPE html>mine"
    assert {path: path.read_bytes() for path in Path(job).iterdir()} == recorded
    assert len(os.listdir()) == 4


def test_a_failure_leaves_the_earlier_page_and_no_part_of_a_new_one(job):
    rubato("report", job, "--html", "page.html")
    earlier = Path("page.html").read_bytes()
    script = 'ulimit -f 20; exec "$0" report "$1" --html page.html'
    assert "File too large" in run(["sh", "-c", script, RUBATO, job], status=1).stderr
    assert "absent" in rubato("report", "absent", "--html", "page.html", status=1).stderr
    assert Path("page.html").read_bytes() == earlier
    assert sorted(os.listdir()) == [job, "page.html"]
