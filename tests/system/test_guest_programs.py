"""Debian's programs give the same results and status bare and recorded."""

import random
import re
from pathlib import Path

import pytest

from guest import like_bare
from harness import PROGRAMS, require, run

MELT = """
units lj
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 50
write_dump all atom result modify sort id
"""


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    """About 3 MB of seeded lines."""
    numbers = random.Random(1)
    path = tmp_path_factory.mktemp("input") / "text"
    path.write_text("".join(f"{numbers.getrandbits(32)}\n" for _ in range(300_000)))
    return path


def assert_same_result():
    assert Path("result").read_bytes() == Path("bare/result").read_bytes() != b""


@pytest.mark.parametrize(
    "words",
    [
        "pigz -p 3 -n -c",
        "xz -T 3 -0 --block-size=256KiB -c",
        "zstd -T3 -B524288 -q -c",
        "sort --parallel=3 -S 64M",
    ],
)
def test_threaded_filters(record, text, words):
    require(words.split()[0])
    recording = like_bare(record, ["sh", "-c", f'exec {words} "$0" >result', text])
    assert_same_result()
    assert recording.calls["pthread_create"][0] > 0


def test_msgmerge_with_openmp(record, tmp_path):
    for name, word, translation in ("old.po", "file", "Datei"), ("new.pot", "files", ""):
        entries = (f'msgid "{n} {word} of {n * n}"\nmsgstr "{translation}"\n' for n in range(200))
        Path(name).write_text("\n".join(entries))
    command = [require("msgmerge"), "-q", "-o", "result", tmp_path / "old.po", tmp_path / "new.pot"]
    recording = like_bare(record, command, env={"OMP_NUM_THREADS": 3})
    assert_same_result()
    assert recording.calls["omp parallel"] == (3, 0)


def test_lammps_with_mpi(openmpi, record, tmp_path):
    Path("in.melt").write_text(MELT)
    options = "-in", tmp_path / "in.melt", "-screen", "none"
    recording = like_bare(record, openmpi.launch(2, require("lmp"), *options))
    assert_same_result()
    assert recording.report["run"]["ranks"] == 2


def test_hpcc_with_mpi(openmpi, record):
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
    if not example.exists():
        pytest.skip("hpcc's example input is not installed")
    settings = re.sub(r"(?m)^2( +Ps)", r"1\1", example.read_text())
    settings = re.sub(r"(?m)^1000( +Ns)", r"200\1", settings)
    verdicts = []
    for name, start in ("bare", run), ("recorded", record):
        Path(name).mkdir()
        Path(name, "hpccinf.txt").write_text(settings)
        start(openmpi.launch(2, require("hpcc")), cwd=name)
        results = Path(name, "hpccoutf.txt").read_text()
        verdicts.append(re.findall(r"(?m)^(?:Success|HPL_[A-Z]norm\w+|\w+_Errors)=.*", results))
    assert verdicts[0] == verdicts[1] and "Success=1" in verdicts[0]


def test_a_script_that_compiles_and_runs_code(record):
    script = """
        set -e
        for level in 0 1 2; do gcc -D_GNU_SOURCE -O$level -fopenmp "$0" -o result & wait; done
        ./result loops | tee printed | wc -c
        gcc -c missing.c || exit 5
    """
    like_bare(record, ["bash", "-c", script, PROGRAMS / "guest/openmp.c"], status=5)
    assert_same_result()
