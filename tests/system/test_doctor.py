"""`rubato doctor` agrees with what the host shows, and says how to get what is missing."""

import json
import shutil
from pathlib import Path

import pytest

from harness import RUBATO, rubato, run


def checks(program=RUBATO, **options):
    found = json.loads(run([program, "doctor", "--json"], **options).stdout)
    return {check["name"]: check for check in found["checks"]}


def test_it_agrees_with_proc():
    found = checks()
    assert found["queue_time"]["available"] == Path("/proc/self/schedstat").exists()
    assert found["other_processes"]["available"] == Path("/proc/1/stat").exists()
    paranoia = Path("/proc/sys/kernel/perf_event_paranoid")
    if not paranoia.exists():
        pytest.skip("this kernel has no perf events")
    level = int(paranoia.read_text())
    assert found["perf_event_paranoid"]["detail"].endswith(f" {level}")
    assert found["perf_event_paranoid"]["available"] == (level <= 2)


def test_it_finds_the_launchers_in_the_path(tmp_path):
    assert not checks(env={"PATH": tmp_path})["launchers"]["available"]
    for name in "mpiexec", "srun":
        Path(name).touch(0o755)
    assert checks(env={"PATH": tmp_path})["launchers"]["detail"] == "mpiexec, srun"


def test_throttling_figures_are_missing_without_a_cgroup_file(tmp_path):
    assert not checks(env={"RUBATO_SYSROOT": tmp_path})["throttling"]["available"]


def test_it_notices_half_an_install():
    assert checks()["install"]["available"]
    Path("bin").mkdir()
    assert "librubato.so is missing" in checks(shutil.copy(RUBATO, "bin"))["install"]["detail"]


def test_all_that_is_missing_comes_with_advice_in_both_forms(tmp_path):
    text = rubato("doctor", env={"PATH": tmp_path}).stdout
    for check in checks(env={"PATH": tmp_path}).values():
        assert check["detail"] in text
        assert check["advice"] is None if check["available"] else check["advice"] in text
