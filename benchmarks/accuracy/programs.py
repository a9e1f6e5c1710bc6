"""The programs of the accuracy benchmark: Debian's, with inputs of our own, of about 4 s each.

Each writes its input into a folder and returns the whole command, to be started in that folder.
"""

import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import workloads
from workloads import installed, launcher

# With both CPUs busy, only these can hit one rank and leave the other alone.
ON_CPU = ("cpu", "stop", "quota")


@dataclass(frozen=True)
class Program:
    name: str
    prepare: Callable[[Path], list[str]]
    ranks: int
    kinds: tuple[str, ...]  # of disturbance; none for a program that only runs undisturbed


def lammps(ranks: int, steps: int, cells: int, extra: str = "") -> Callable[[Path], list[str]]:
    def prepare(folder: Path) -> list[str]:
        command = workloads.lammps(folder, steps, cells)
        script = folder / "in.liquid"
        script.write_text(script.read_text().replace("thermo 100", f"thermo 100\n{extra}"))
        return [*launcher(ranks), *command]

    return prepare


def hpcc(folder: Path) -> list[str]:
    return [*launcher(), *workloads.hpcc(folder, 2600)]


def compressor(command: str, megabytes: int) -> Callable[[Path], list[str]]:
    def prepare(folder: Path) -> list[str]:
        chooser = random.Random(1)
        words = [chooser.randbytes(4).hex() for _ in range(20_000)]
        (folder / "words").write_text(" ".join(chooser.choices(words, k=megabytes * 10**6 // 9)))
        program, *options = command.split()
        return [installed(program), *options, "--keep", "--force", "words"]

    return prepare


def dd(_folder: Path) -> list[str]:
    options = ["bs=64k", "count=12000", "oflag=dsync", "status=none"]
    return [installed("dd"), "if=/dev/zero", "of=written", *options]


def sqlite(folder: Path) -> list[str]:
    rows = "INSERT INTO log VALUES (randomblob(2000));\n" * 6500
    (folder / "log.sql").write_text(f"DROP TABLE IF EXISTS log;\nCREATE TABLE log (entry);\n{rows}")
    return [installed("sqlite3"), "log.db", ".read log.sql"]


def gromacs(ranks: int, threads: int) -> Callable[[Path], list[str]]:
    def prepare(folder: Path) -> list[str]:
        (folder / "water.top").write_text(
            '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
            "[ system ]\nwater\n[ molecules ]\n"
        )
        (folder / "water.mdp").write_text(
            "nsteps = 1400\ndt = 0.001\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n"
            "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = 300\nld-seed = 1\n"
        )
        for step in (
            "solvate -cs spc216.gro -box 4 4 4 -o water.gro -p water.top",
            "grompp -f water.mdp -c water.gro -p water.top -o water.tpr",
        ):
            words = [installed("gmx"), "-nobackup", *step.split()]
            subprocess.run(words, cwd=folder, check=True, capture_output=True)
        run = f"-nobackup mdrun -s water.tpr -notunepme -dlb no -noconfout -ntomp {threads}".split()
        if ranks > 1:
            return [*launcher(ranks), installed("gmx_mpi"), *run]
        return ["env", f"OMP_NUM_THREADS={threads}", installed("gmx"), *run, "-ntmpi", "1"]

    return prepare


def espresso(ranks: int, points: int) -> Callable[[Path], list[str]]:
    def prepare(folder: Path) -> list[str]:
        (folder / "silicon.in").write_text(
            "&control\n pseudo_dir='/usr/share/espresso/pseudo', disk_io='none'\n/\n"
            "&system\n ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=90, nbnd=12\n/\n"
            "&electrons\n conv_thr=1e-10\n/\n"
            "ATOMIC_SPECIES\n Si 28.086 Si.pz-vbc.UPF\n"
            "ATOMIC_POSITIONS alat\n Si 0 0 0\n Si 0.25 0.25 0.25\n"
            f"K_POINTS automatic\n {points} {points} {points} 1 1 1\n"
        )
        return [*launcher(ranks), installed("pw.x"), "-nk", "1", "-in", "silicon.in"]

    return prepare


def alignment(taxa: int) -> str:
    """Related DNA sequences of 1,500 bases, one to a line after its name."""
    chooser = random.Random(1)
    sequences = ["".join(chooser.choices("ACGT", k=1500))]
    while len(sequences) < taxa:
        parent = chooser.choice(sequences)
        sequences.append(
            "".join(chooser.choice("ACGT") if chooser.random() < 0.1 else base for base in parent)
        )
    return "\n".join(f"taxon{number} {bases}" for number, bases in enumerate(sequences))


def phyml(folder: Path) -> list[str]:
    (folder / "tree.phy").write_text(f"14 1500\n{alignment(14)}\n")
    options = "-i tree.phy -b 8 --r_seed 1 --quiet --no_memory_check".split()
    return [*launcher(), installed("/usr/lib/phyml/bin/phyml-mpi"), *options]


def raxml(folder: Path) -> list[str]:
    (folder / "tree.phy").write_text(f"30 1500\n{alignment(30)}\n")
    # It refuses to replace the results of an earlier run.
    run = f"{installed('raxmlHPC-PTHREADS-SSE3')} -T 2 -m GTRGAMMA -p 1 -s tree.phy -n tree"
    return ["sh", "-c", f"rm -f RAxML_*; exec {run}"]


def lmdb(folder: Path) -> list[str]:
    head = "VERSION=3\nformat=print\ntype=btree\nmapsize=1073741824\nHEADER=END\n"
    rows = "".join(f" {number:09}\n value\n" for number in range(1_200_000))
    (folder / "rows").write_text(f"{head}{rows}DATA=END\n")
    return ["sh", "-c", f"rm -f store*; exec {installed('mdb_load')} -n -f rows store"]


def mrbayes(folder: Path) -> list[str]:
    (folder / "tree.nex").write_text(
        "#NEXUS\nbegin data;\ndimensions ntax=24 nchar=1500;\nformat datatype=dna;\n"
        f"matrix\n{alignment(24)}\n;\nend;\nbegin mrbayes;\n"
        "set autoclose=yes nowarnings=yes seed=1 swapseed=1;\nlset nst=6 rates=gamma;\n"
        "mcmc ngen=12000 nruns=1 nchains=4;\nend;\n"
    )
    # The mb-mpi on the PATH is a script that calls mpirun itself.
    return [*launcher(), installed("/usr/lib/mrbayes-mpi/mb-mpi"), "tree.nex"]


SHRINK = "fix squeeze all deform 10 x scale 0.85 y scale 0.85 z scale 0.85"
EXPAND = "fix stretch all deform 10 x scale 1.3 y scale 1.3 z scale 1.3"
UNEVEN = "region half block 9 15 INF INF INF INF\ndelete_atoms region half"

SETS = {
    # Thresholds were chosen on these.
    "tuning": [
        Program("lammps", lammps(2, 1400, 16), 2, ON_CPU),
        Program("hpcc", hpcc, 2, ON_CPU),
        Program("xz", compressor("xz -T2 -3 --block-size=1MiB", 108), 1, ON_CPU),
        Program("xz-serial", compressor("xz -T1 -4", 10), 1, ("memory",)),
        Program("lammps-serial", lammps(1, 160, 26), 1, ("cpu", "memory")),
        Program("dd", dd, 1, ("io",)),
        Program("gromacs", gromacs(2, 1), 2, ON_CPU),
        Program("gromacs-openmp", gromacs(1, 2), 1, ON_CPU),
        Program("mrbayes", mrbayes, 2, ON_CPU),
        Program("brotli", compressor("brotli -q 9", 24), 1, ("cpu", "memory", "stop")),
        Program("sqlite", sqlite, 1, ("io", "stop")),
        Program("lammps-growing", lammps(2, 1000, 16, SHRINK), 2, ()),
        Program("lammps-uneven", lammps(2, 1400, 16, UNEVEN), 2, ()),
    ],
    # The reported figures come from these.
    "held-out": [
        Program("espresso", espresso(2, 5), 2, ON_CPU),
        Program("phyml", phyml, 2, ON_CPU),
        Program("raxml", raxml, 1, ON_CPU),
        Program("zstd", compressor("zstd -q -T2 -12", 150), 1, ON_CPU),
        Program("espresso-serial", espresso(1, 4), 1, ("cpu", "memory")),
        Program("bzip2", compressor("bzip2", 70), 1, ("cpu", "memory", "stop")),
        Program("lmdb", lmdb, 1, ("io", "stop")),
        Program("lammps-shrinking", lammps(2, 2000, 16, EXPAND), 2, ()),
        Program("lammps-checkpoints", lammps(2, 1400, 16, "restart 100 a.state b.state"), 2, ()),
    ],
}
