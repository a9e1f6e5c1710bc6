"""Fixtures of the tests that need NVIDIA's toolkit, which CUDA_HOME names, or a GPU."""

import functools
import os
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, Recording, rubato, run


@pytest.fixture(scope="session")
def toolkit():
    return Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


@pytest.fixture(scope="session")
def find(toolkit):
    """find(NAME) is the path of a header or library of the toolkit; it skips if there is none."""

    def find(name):
        for place in "targets/*/", "extras/CUPTI/", "":
            for path in sorted(toolkit.glob(f"{place}*/{name}")):
                return path
        return pytest.skip(f"there is no {name} in {toolkit}: set CUDA_HOME")

    return find


@pytest.fixture(scope="session")
def nvcc(toolkit, find, tmp_path_factory):
    """nvcc(*FLAGS) compiles tests/programs/gpu/kernels.cu, once."""
    compiler = shutil.which("nvcc", path=toolkit / "bin")
    compiler = compiler or pytest.skip(f"there is no nvcc in {toolkit}: set CUDA_HOME")
    libraries = find("libcudart_static.a").parent

    @functools.cache
    def nvcc(*flags):
        output = tmp_path_factory.mktemp("program") / "kernels"
        paths = [
            f"-I{find('cuda_runtime.h').parent}",
            f"-L{libraries}",
            f"-Xlinker=-rpath={libraries}",
        ]
        run([compiler, "-g", *paths, PROGRAMS / "gpu/kernels.cu", "-o", output, *flags])
        return output

    return nvcc


@pytest.fixture(scope="session")
def has_gpu():
    lister = shutil.which("nvidia-smi")
    return bool(lister) and "GPU 0" in run([lister, "-L"], status=None).stdout


@pytest.fixture
def record(tmp_path_factory):
    """record(COMMAND) runs it under `rubato run --gpu`. Keywords are those of `harness.run`."""

    def record(command, **keywords):
        directory = tmp_path_factory.mktemp("recording")
        result = rubato("run", "-o", directory, "--gpu", "--", *command, **keywords)
        return Recording(directory, result.returncode, result.stdout, result.stderr)

    return record
