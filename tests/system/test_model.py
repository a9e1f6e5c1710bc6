"""rubato model. model_matrix.py holds it against every compiler and level."""

import json
import runpy

import pytest
from harness import ROOT, require, rubato, run
from modelled import ARM64, FOLDER, SOLVER, build, check, model

KERNELS = FOLDER / "kernels.c"
VECTORS = "-O3 -mavx2 -mfma"
MACHINE = """format = 1
core.scalar.double_flops_per_s = 1e12
l1.size_bytes = 32768
l1.one_core.stream_bytes_per_s = 1e11
memory.one_core.stream_bytes_per_s = 1e10
"""

DATA = """struct link { struct link *next; double value; };
double total(struct link *at)
{
    double sum = 0;
    while (at) {
        sum += at->value;
        at = at->next;
    }
    return sum;
}
void signs(int n, double *a)
{
    for (int i = 0; i < n; i++)
        if (a[i] > 0)
            a[i] = a[i] * a[i] + 1;
        else
            a[i] -= 2;
}
double until(int n, double *a)
{
    double sum = 0;
#pragma rubato trips(100)
    for (int i = 0; i < n; i++) {
        if (a[i] < 0)
            break;
        sum += a[i];
    }
    return sum;
}
void triad(long n, double *a, double *b, double *c)
{
    for (long i = 0; i < n; i++)
        a[i] = b[i] + 3 * c[i];
}
void indirect(void (*unknown)(void))
{
    unknown();
}
void misspelt(double *a)
{
#pragma rubato trip 3
    while (*a > 0)
        a++;
}
"""

ODD = """#include <stdio.h>
#include <stdlib.h>
static void divide(double *a, int n) { for (int j = 0; j < n; j++) a[j] /= 3; }
int global[2];
void local(int *key, double *a) { int c[4] = {0}; c[*key]++; divide(a, c[3]); }
void shared(int *key, double *a) { global[1] = 0; global[*key]++; divide(a, global[1]); }
void heap(int *key, double *a) { int *c = malloc(8); c[1] = 0; c[*key]++; divide(a, c[1]); }
void sorted(void *by, double *a) { int c[3] = {9, 5, 1}; qsort(c, 3, 4, by); divide(a, c[2]); }
void scanned(double *a) { global[0] = 3; scanf("%d", global); divide(a, global[0]); }
void drawn(unsigned seed, double *a)
{
    for (int i = 0; i < 100; i++)
        if ((seed = seed * 1664525 + 1013904223) >> 31)
            a[i] /= 3;
}
void flat(long n, double *a) { for (long i = 0; i < n * n; i++) a[i / n] /= a[i % n]; }
void dot(long n, double *a) { double s = 0; while (n--) s = __builtin_fma(a[n], a[n], s); *a = s; }
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    (folder / "odd.c").write_text(ODD)
    run(["gcc", "-g", "-O1", "-mfma", "-shared", "-fPIC", "odd.c", "-o", "odd.so"], cwd=folder)
    return folder / "odd.so"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    if "avx2" not in open("/proc/cpuinfo").read():
        pytest.skip("this processor cannot run AVX2")
    return build(tmp_path_factory.mktemp("model"), "gcc", VECTORS)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "data.c").write_text(DATA)
    (folder / "node.toml").write_text(MACHINE)
    run(["gcc", "-g", "-O2", "-shared", "-fPIC", "data.c", "-o", "data.so"], cwd=folder)
    return folder / "data.so"


def refusal(*arguments, **options):
    return rubato("model", *arguments, status=1, **options).stderr


@pytest.mark.parametrize("function, n", [("solves", 101), ("solve", 101)])
def test_counts_are_those_of_valgrind(driver, function, n):
    check(driver, "gcc", function, n)


def test_a_billion_does_not_overflow(driver):
    answer = model(driver, "-f", "stencil", "--set", "n=1e9")
    assert answer["exact"]["flops"] == str(8 * (10**9 - 2) ** 3)
    assert answer["formulas"]["flops"] == "8*n**3 - 48*n**2 + 96*n - 64"


def test_conditions_on_counters_are_counted_exactly(driver):
    pairs = [(i, j) for i in range(0, 200, 2) for j in range(max(i - 5, 0), 200)]
    expected = sum((j % 3 == 0) + (i + j < 200) for i, j in pairs)
    assert model(driver, "-f", "conditions", "--set", "n=200")["flops"] == expected


def test_functions_and_lines_add_up_to_the_whole(driver):
    answer = model(driver, "-f", "solve", "-s", "matrix.rows=1000,row_length=27,iterations=10")
    for parts in "functions", "lines":
        assert sum(part["instructions"] for part in answer[parts]) == answer["instructions"]
    inner = [loop for loop in answer["loops"] if loop["function"] == "multiply"][-1]
    assert (inner["line"], inner["flops"]) == (8, 2 * 27 * 1000 * 11)


def test_a_mean_number_of_trips_is_taken(driver):
    assert model(driver, "-f", "multiply", "-s", "matrix.rows=100,row_length=2.25")["flops"] == 450


@pytest.mark.parametrize("compiler", ["clang", ARM64])
def test_sources_are_compiled_with_the_users_compiler(compiler):
    answer = model(
        KERNELS, "-f", "dgemm", "-s", "n=64", "--compiler", require(compiler), "--", "-O3"
    )
    assert answer["flops"] == 2 * 64**3
    assert answer["working_set_bytes"] == 3 * 8 * 64**2
    assert answer["fp_128"] > 0 == answer["fp_scalar"]


def test_compile_commands_give_the_flags_and_leave_the_users_objects_alone(tmp_path):
    entries = [
        {"directory": str(tmp_path), "file": str(path), "command": f"gcc -O1 -MD -o x.o -c {path}"}
        for path in SOLVER
    ]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    answer = model("-p", tmp_path, "-f", "solve", "-s", "matrix.rows=10,row_length=3,iterations=0")
    assert answer["flops"] == 60 + 20 + 20 + 20 + 1
    assert [path.name for path in tmp_path.iterdir()] == ["compile_commands.json"]


def test_members_and_vectors_become_parameters(tmp_path):
    source = tmp_path / "grid.cpp"
    source.write_text(
        "#include <vector>\n"
        "struct Grid { int sweeps; std::vector<float> cells; void relax(); };\n"
        "void Grid::relax() { for (int s = 0; s < sweeps; s++) for (auto &x : cells) x *= 3; }\n"
    )
    answer = model(source, "-f", "Grid::relax", "-s", "sweeps=7,cells.size=1001", "--", "-O2")
    assert answer["flops"] == 7007


def test_what_depends_on_data_is_a_named_parameter(data):
    assert model(data, "-f", "total", "-s", "trips_data_5=77")["flops"] == 77
    assert model(data, "-f", "signs", "-s", "n=1000,share_data_14=0.25")["flops"] == 1250
    assert model(data, "-f", "until", "-s", "n=1000")["flops"] == 99
    assert model(data, "-f", "until", "-s", "n=1000,trips_data_23=50")["flops"] == 49


def test_without_a_value_there_is_a_formula_and_no_number(data):
    done = rubato("model", data, "-f", "signs", "-s", "n=1000", "--json", status=1)
    answer = json.loads(done.stdout)
    assert (answer["flops"], answer["formulas"]["flops"]) == (None, "n*share_data_14 + n")
    assert "data.c:14: " in done.stderr and "--set share_data_14=" in done.stderr


@pytest.mark.parametrize(
    "words, parts",
    [
        ("-f total", ["data.c:5: this loop cannot be counted", "--set trips_data_5=N"]),
        ("-f triad", ["data.c:30: n has no value", "--set n=N"]),
        ("-f triad -s m=3", ["data.c:30: triad has no parameter m", "one of n"]),
        ("-f signs -s n=1.5", ["data.c:11: n must be a whole number"]),
        ("-f signs -s n=9,share_data_14=2", ["data.c:14: ", "from 0 to 1"]),
        ("-f traid", ["data.so has no code for a function traid", "near matches: triad"]),
        ("-f indirect", ["data.c:37: ", "function pointer"]),
        ("-f misspelt", ["data.c:41: ", "#pragma rubato trips(27)"]),
    ],
)
def test_a_refusal_says_where_and_what_to_supply(data, words, parts):
    message = refusal(data, *words.split())
    assert all(part in message for part in parts), message


@pytest.mark.parametrize("function", ["local", "shared", "heap", "sorted", "scanned"])
def test_a_bound_that_may_have_been_overwritten_is_asked_for(odd, function):
    assert "odd.c:3: this loop cannot be counted" in refusal(odd, "-f", function)


@pytest.mark.parametrize("seed", [101, 4000])
def test_a_random_number_generator_wraps(odd, seed):
    state, expected = seed, 0
    for _ in range(100):
        state = (state * 1664525 + 1013904223) % 2**32
        expected += state >> 31
    assert model(odd, "-f", "drawn", "-s", f"seed={seed}")["flops"] == expected


def test_what_has_no_formula_is_counted_if_small_and_else_given_up(odd):
    assert model(odd, "-f", "flat", "-s", "n=30")["flops"] == 900
    assert "odd.c:16: this cannot be counted" in refusal(odd, "-f", "flat", "-s", "n=1e9")


def test_a_chain_of_fmas_takes_their_latency(odd, tmp_path):
    (tmp_path / "m.toml").write_text(MACHINE + "core.fma_latency_s = 1e-6\n")
    answer = model(odd, "-f", "dot", "-s", "n=1000", "-m", tmp_path / "m.toml")
    assert answer["prediction"]["time_s"] == pytest.approx(1e-3, rel=0.01)


def test_a_compile_error_is_shown(tmp_path):
    (tmp_path / "bad.c").write_text("void f(void)\n{\n    nonsense;\n}\n")
    message = refusal("bad.c", "-f", "f", cwd=tmp_path)
    assert "bad.c:3:" in message and "bad.c does not compile" in message


@pytest.mark.parametrize(
    "old, new, part",
    [
        ("= 32768", "= 32 KiB", ":3: l1.size_bytes must be a number"),
        ("l1.size_bytes", "l1.size_byte", ":3: a machine file has no key l1.size_byte; near"),
        ("format = 1", "format 1", ":1: expected"),
        ("memory.", "#", ":4: the file ends without a bandwidth"),
    ],
)
def test_a_faulty_machine_file_is_refused_by_line(data, tmp_path, old, new, part):
    (tmp_path / "m.toml").write_text(MACHINE.replace(old, new))
    assert f"m.toml{part}" in refusal(data, "-f", "triad", "-m", tmp_path / "m.toml")


def test_time_is_bytes_over_the_bandwidth_of_the_level_that_holds_them(data, tmp_path):
    words = "-f", "triad", "--sweep", "n=1000:1e7:9999000", "-m", data.with_name("node.toml")
    small, large = model(data, *words, "--plot", tmp_path / "roof.svg")["sweep"]
    assert (small["prediction"]["limit"], large["prediction"]["limit"]) == ("l1", "memory")
    assert small["prediction"]["time_s"] == pytest.approx(24e3 / 1e11, rel=0.01)
    assert large["prediction"]["time_s"] == pytest.approx(24e7 / 1e10, rel=0.01)
    assert large["flops_per_byte"] == pytest.approx(2 / 24, rel=0.01)
    assert "<svg" in (tmp_path / "roof.svg").read_text()


@pytest.mark.parametrize("name", [path.stem for path in (ROOT / "share" / "machines").iterdir()])
def test_shipped_machines_are_found_by_name(data, name):
    assert model(data, "-f", "triad", "-s", "n=1e9", "-m", name)["prediction"]["limit"] == "memory"


def test_the_python_module_agrees_at_other_sizes(driver, tmp_path):
    rubato("model", driver, "-f", "dgemm", "--python", tmp_path / "cost.py")
    counts = runpy.run_path(str(tmp_path / "cost.py"))["counts"]
    assert all(counts(n=n)["flops"] == 2 * n**3 for n in [*range(70), 10**9 + 1])
    for n in 3, 1002:
        expected = model(driver, "-f", "dgemm", "-s", f"n={n}")["instructions"]
        assert counts(n=n)["instructions"] == expected


def test_a_recordings_time_is_set_beside_the_bound(driver, tmp_path):
    recording = tmp_path / "run.rubato"
    rubato("run", "-o", recording, "--function", "dgemm", "--", driver, "dgemm", 100)
    recorded = json.loads(rubato("report", recording, "--json").stdout)["functions"][0]
    answer = model(driver, "-f", "dgemm", "-s", "n=100", "-m", "zen5", "--compare", recording)
    assert answer["measured"]["time_s"] == pytest.approx(recorded["time_s"], abs=1e-8)
    assert "--function stream" in refusal(driver, "-f", "stream", "--compare", recording)
