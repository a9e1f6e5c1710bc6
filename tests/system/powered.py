"""Writes the meters and knobs of made-up machines, in the files and units of their documents."""

from pathlib import Path

from harness import ROOT

RAPL = "sys/class/powercap/intel-rapl"
HWMON = "sys/class/hwmon/hwmon"
CPUS = "sys/devices/system/cpu"
UNCORE = f"{CPUS}/intel_uncore_frequency/package_00_die_00"
RANGE_UJ = 262143328850
INCLUDE = f"-I{ROOT / 'include'}"


class Machine:
    def __init__(self, root="machine"):
        self.root = Path(root).resolve()
        self.env = {"RUBATO_SYSROOT": self.root}
        (self.root / "sys").mkdir(parents=True)

    def write(self, folder, **files):
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (self.root / folder / name).write_text(f"{value}\n")
        return self

    def zone(self, number, name, energy_uj=0):
        files = {"name": name, "energy_uj": energy_uj, "max_energy_range_uj": RANGE_UJ}
        return self.write(f"{RAPL}:{number}", **files)

    def with_knobs(self):
        self.zone(0, "package-0").write(f"{RAPL}:0", constraint_0_power_limit_uw=150000000)
        self.write(UNCORE, max_freq_khz=2400000, min_freq_khz=2000000, initial_min_freq_khz=800000)
        for cpu in range(2):
            limits = {"scaling_max_freq": 3000000, "scaling_min_freq": 1200000}
            self.write(f"{CPUS}/cpu{cpu}/cpufreq", cpuinfo_min_freq=800000, **limits)
        return self

    def knobs(self):
        files = [path for path in (self.root / "sys").rglob("*") if path.is_file()]
        return {path: path.read_text() for path in files if path.name != "energy_uj"}

    def read(self, path):
        return int((self.root / path).read_text().split()[0])

    def script(self, *steps):
        """A command that gives the files of each step their values at once, and then waits."""
        lines = ["set -e", f"cd {self.root}"]
        for step in steps:
            lines += [f"echo {value} > new; mv new {path}" for path, value in step.items()]
            lines.append("sleep 0.15")
        return ["sh", "-c", "\n".join(lines)]
