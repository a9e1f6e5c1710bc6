"""Under `rubato run`, signals reach the program once, and its death is ours."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import termios

import pytest

from harness import RUBATO, rubato, run, started
from watching import state_of, wait_until


@contextlib.contextmanager
def logging(command, **popen):
    """Yields the command's process, then the pids of signal_log.c and of its parent."""
    with started(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        ready, pid, parent = process.stdout.readline().split()
        assert ready == "ready"
        yield process, int(pid), int(parent)


def next_signal(process):
    number, sender = process.stdout.readline().split()
    return int(number), sender


@pytest.fixture
def logger(build):
    return [RUBATO, "run", "--", build("signal_log.c")]


@pytest.mark.parametrize("name", ["TERM", "SEGV", "KILL", "INT"])
def test_it_dies_of_the_programs_signal(name):
    def restore():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    status = -getattr(signal, f"SIG{name}")
    script = f"ulimit -c 0; kill -{name} $$"
    rubato("run", "--", "sh", "-c", script, status=status, preexec_fn=restore)


def test_signals_are_passed_on(logger):
    with logging(logger) as (process, _, _):
        for number in signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGRTMIN, signal.SIGTERM:
            process.send_signal(number)
            assert next_signal(process) == (number, "parent")
        assert process.wait() == 0


def test_an_interrupt_from_the_terminal_arrives_once(logger):
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    keyboard, terminal = pty.openpty()
    with logging(logger, stdin=terminal, preexec_fn=take_terminal) as (process, _, _):
        # Stopped, it cannot send a copy so soon that the kernel merges the two.
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")
        os.write(keyboard, b"\x03")
        assert next_signal(process) == (signal.SIGINT, "other")
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert next_signal(process) == (signal.SIGTERM, "parent")
    os.close(keyboard)
    os.close(terminal)


def test_a_signal_from_the_launcher_arrives_once(mpi, logger):
    with logging(mpi.launch(1, *logger)) as (process, _, parent):
        os.kill(parent, signal.SIGSTOP)
        wait_until(lambda: state_of(parent) == "T")
        process.send_signal(signal.SIGUSR1)
        assert next_signal(process) == (signal.SIGUSR1, "other")
        os.kill(parent, signal.SIGCONT)
        os.kill(parent, signal.SIGTERM)
        assert next_signal(process) == (signal.SIGTERM, "parent")


def test_killing_it_kills_the_program(logger):
    with logging(logger) as (process, pid, _):
        process.kill()
        wait_until(lambda: state_of(pid) == "Z")


def test_the_program_inherits_our_mask_and_ignored_signals():
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status", "/no/such/file"]
    bare = run(command, preexec_fn=prepare, status=2)
    assert rubato("run", "--", *command, preexec_fn=prepare, status=2).stdout == bare.stdout
