"""Counts what kernels really execute, with valgrind or QEMU, and classifies it with objdump."""

import collections
import json
import re

from harness import PROGRAMS, require, rubato, run

FOLDER = PROGRAMS / "modelled"
SOLVER = sorted(FOLDER.glob("cg/*.c"))
ARM64 = "aarch64-linux-gnu-gcc"
ROW_LENGTH = 27  # as in driver.c

X86_FLOPS = re.compile(r"v?(fn?m(?:add|sub)\d+|add|sub|mul|div|sqrt|hadd)([sp])([sd]) ")
ARM64_FLOPS = re.compile(r"f(n?m(?:add|sub)|ml[as]|addp?|sub|n?mul|div|sqrt|abd)\s+\w+(?:\.(\d))?")


def model(*arguments, **options):
    return json.loads(rubato("model", "--json", *arguments, **options).stdout)


def build(directory, compiler, flags, *more):
    """The driver with all kernels. Valgrind cannot read the DWARF 5 of Clang 14."""
    program = directory / "driver"
    sources = [FOLDER / "driver.c", FOLDER / "kernels.c", *SOLVER, *more]
    fixed = ["-gdwarf-4", "-D_GNU_SOURCE", "-no-pie", "-rdynamic", "-o", program]
    run([require(compiler), *flags.split(), *fixed, *sources, "-lm"])
    return program


def flops_of(text):
    if found := X86_FLOPS.match(text):
        bits = 256 if "ymm" in text else 128
        lanes = 1 if found[2] == "s" else bits // (64 if found[3] == "d" else 32)
        return lanes * (2 if found[1][0] == "f" else 1)
    if found := ARM64_FLOPS.match(text):
        return int(found[2] or 1) * (2 if re.match("n?m(add|sub|l)", found[1]) else 1)
    return 0


def listing(program, objdump):
    """The function and the text of the instruction at each address."""
    code, function = {}, None
    for line in run([require(objdump), "-d", "--no-show-raw-insn", program]).stdout.splitlines():
        if found := re.fullmatch(r"\w+ <(.*)>:", line):
            function = found[1]
        elif found := re.match(r" *([0-9a-f]+):\t(.*)", line):
            code[int(found[1], 16)] = function, found[2]
    return code


def under_valgrind(program, function, n):
    profile = program.with_suffix(".profile")
    options = "-q --tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no --skip-plt=no"
    options += f" --toggle-collect={function} --callgrind-out-file={profile}"
    printed = run([require("valgrind"), *options.split(), program, function, n]).stdout
    runs = collections.Counter()
    lines = iter(profile.read_text().splitlines())
    for line in lines:
        if line.startswith("calls="):
            next(lines)  # the cost of the callee
        elif line.startswith("0x"):
            address, count = line.split()
            runs[int(address, 16)] += int(count)
    return runs, printed


def under_qemu(program, function, n, code):
    log = program.with_suffix(".log")
    others = "main", "run_solver", "_start", "frame_dummy"
    entry = min(address for address, (name, _) in code.items() if name == function)
    first = min(address for address, (name, _) in code.items() if name == "stream")
    options = f"-L /usr/aarch64-linux-gnu -singlestep -d exec,nochain -D {log}"
    options += f" -dfilter {first:#x}..{max(code):#x}"
    printed = run([require("qemu-aarch64"), *options.split(), program, function, n]).stdout
    addresses = [int(found, 16) for found in re.findall(r"\[\w+/(\w+)/", log.read_text())]
    log.unlink()
    own = addresses[addresses.index(entry) :]
    return collections.Counter(at for at in own if code[at][0] not in (*others, "_fini")), printed


def compare(program, compiler, function, n):
    """The model's flops and instructions, and the counted ones, outside other libraries."""
    if compiler == ARM64:
        code = listing(program, "aarch64-linux-gnu-objdump")
        runs, printed = under_qemu(program, function, n, code)
    else:
        code = listing(program, "objdump")
        runs, printed = under_valgrind(program, function, n)
    own = {address: count for address, count in runs.items() if address in code}
    counted = sum(count * flops_of(code[at][1]) for at, count in own.items()), sum(own.values())
    values = f"n={n}"
    if function == "solve":
        values = f"matrix.rows={n},row_length={ROW_LENGTH},iterations={printed.strip()}"
    answer = model(program, "--function", function, "--set", values)
    return (answer["flops"], answer["instructions"]), counted


def check(program, compiler, function, n):
    (flops, instructions), counted = compare(program, compiler, function, n)
    print(f"{function}({n}): {flops}, {instructions} beside {counted[0]}, {counted[1]}")
    assert counted[0] > 0
    assert abs(flops - counted[0]) <= 0.001 * counted[0]
    assert abs(instructions - counted[1]) <= 0.03 * counted[1]
