"""A command in a real terminal, through a tmux server of its own."""

import contextlib
import shlex
import tempfile

from harness import require, run


@contextlib.contextmanager
def terminal(*command, columns=100, lines=30):
    """Gives tmux(*WORDS), which returns that command's output. The shell outlasts `command`."""
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*words):
            return run([require("tmux"), "-u", "-f/dev/null", "-S", f"{folder}/s", *words]).stdout

        script = f"{shlex.join(map(str, command))}; echo status $?; exec sleep 600"
        tmux("new-session", "-d", "-x", columns, "-y", lines, "sh", "-c", script)
        try:
            yield tmux
        finally:
            tmux("kill-server")


def shown(tmux):
    return " ".join(tmux("capture-pane", "-p").split())
