"""The ways to start a job: bare, under Rubato, and under each peer."""

import contextlib
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workloads import BUILD, ENVIRONMENT, RUBATO

RECORDING = "run.rubato"


@dataclass(frozen=True)
class Tool:
    name: str
    before_launcher: tuple[str, ...] = ()
    before_rank: tuple[str, ...] = ()

    def command(self, launcher: list[str], rank: list[str]) -> list[str]:
        return [*self.before_launcher, *launcher, *self.before_rank, *rank]


RUN = (RUBATO, "run", "-o", RECORDING, "--")
BARE = Tool("bare")
AROUND_LAUNCHER = Tool("Rubato", before_launcher=RUN)
TRACING = Tool("Rubato --trace", before_launcher=(RUBATO, "run", "--trace", *RUN[2:]))
AROUND_RANK = Tool("Rubato", before_rank=RUN)


def eztrace(module: str) -> Tool:
    return Tool("EZTrace", before_rank=("eztrace", "-t", module))


def preloaded(name: str, library: Path) -> Tool:
    return Tool(name, before_rank=("env", f"LD_PRELOAD={library}"))


class Failure(Exception):
    """A command that did not run to a good end."""


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder for one run, under the build because /tmp may be memory and traces are large."""
    with tempfile.TemporaryDirectory(prefix="benchmark.", dir=BUILD) as folder:
        yield Path(folder)


def execute(command: list[str], folder: Path) -> str:
    """Returns the standard output."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise Failure(f"`{shlex.join(command)}` exited with {done.returncode}\n{done.stderr}")
    return done.stdout
