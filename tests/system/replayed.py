"""Writes the /sys of a made-up machine, numbered as Linux does: all cores, then their siblings."""

from dataclasses import dataclass
from pathlib import Path


def write(folder: Path, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(f"{content}\n")


def listed(cpus):
    return ",".join(map(str, sorted(cpus)))


def mask(cpus):
    digits = f"{sum(1 << cpu for cpu in cpus):x}"
    digits = digits.zfill(-(-len(digits) // 8) * 8)
    return ",".join(digits[at : at + 8] for at in range(0, len(digits), 8))


@dataclass(frozen=True)
class Machine:
    sockets: int
    nodes_per_socket: int
    cores_per_node: int
    threads_per_core: int
    caches_per_socket: int = 1

    @property
    def nodes(self):
        return self.sockets * self.nodes_per_socket

    @property
    def cores(self):
        return self.nodes * self.cores_per_node

    @property
    def cpus(self):
        return range(self.cores * self.threads_per_core)

    def beside(self, cpu, parts):
        """The CPUs in the same one of `parts` equal parts of the machine."""
        size = self.cores // parts
        first = cpu % self.cores // size * size
        threads = range(0, len(self.cpus), self.cores)
        return [core + thread for core in range(first, first + size) for thread in threads]

    def write_cpu(self, folder, cpu):
        core, socket = self.beside(cpu, self.cores), self.beside(cpu, self.sockets)
        write(folder, {"online": 1})
        ids = {"physical_package_id": socket[0] * self.sockets // self.cores, "core_id": core[0]}
        write(folder / "topology", ids | {"core_cpus": mask(core), "package_cpus": mask(socket)})
        shared = self.beside(cpu, self.sockets * self.caches_per_socket)
        caches = [("Data", "48K", core), ("Unified", "1024K", core), ("Unified", "32768K", shared)]
        for index, (kind, size, cpus) in enumerate(caches):
            facts = {"level": index + 1, "type": kind, "size": size, "shared_cpu_map": mask(cpus)}
            write(folder / "cache" / f"index{index}", facts | {"coherency_line_size": 64})

    def distance(self, one, other):
        same_socket = one // self.nodes_per_socket == other // self.nodes_per_socket
        return 10 if one == other else 12 if same_socket else 21

    def write(self, root: Path):
        system = root / "sys/devices/system"
        whole = f"0-{len(self.cpus) - 1}"
        write(system / "cpu", {"online": whole, "possible": whole, "present": whole})
        for cpu in self.cpus:
            self.write_cpu(system / "cpu" / f"cpu{cpu}", cpu)
        write(system / "node", {"online": f"0-{self.nodes - 1}"})
        for node in range(self.nodes):
            cpus = self.beside(node * self.cores_per_node, self.nodes)
            distances = " ".join(str(self.distance(node, other)) for other in range(self.nodes))
            memory = f"Node {node} MemTotal: 67108864 kB\nNode {node} MemFree: 1024 kB"
            facts = {"cpumap": mask(cpus), "cpulist": listed(cpus), "distance": distances}
            write(system / "node" / f"node{node}", facts | {"meminfo": memory})
        return root


def confine(root: Path, cpus, nodes):
    """Puts the machine's reader in a cgroup with this cpuset."""
    write(root / "proc", {"mounts": "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0"})
    write(root / "proc/self", {"cpuset": "/job"})
    write(root / "sys/fs/cgroup", {"cgroup.controllers": "cpuset"})
    limits = {"cpuset.cpus.effective": listed(cpus), "cpuset.mems.effective": listed(nodes)}
    write(root / "sys/fs/cgroup/job", limits)


def add_pci_device(root: Path, address, vendor, kind, cpus):
    """A device on a bus of its own, near these CPUs. `kind` is its PCI class."""
    folder = root / "sys/devices" / f"pci{address[:7]}" / address
    ids = {"vendor": hex(vendor), "device": "0x2330", "class": hex(kind)}
    write(folder, ids | {"local_cpus": mask(cpus)})
    write(root / "sys/bus/pci/devices", {})
    (root / "sys/bus/pci/devices" / address).symlink_to(
        f"../../../devices/pci{address[:7]}/{address}"
    )
