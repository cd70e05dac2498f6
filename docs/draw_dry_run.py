"""Draw the README's picture from a real dry run in a terminal: `python docs/draw_dry_run.py`."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

DOCS = Path(__file__).parent
WIDTH = 100
ARGUMENTS = ["apply", "--dry-run", "docs/example"]


def capture() -> str:
    reader, terminal = pty.openpty()
    environment = os.environ | {"COLUMNS": str(WIDTH), "TERM": "xterm-256color"}
    command = [sys.executable, "-m", "torchfix_cli", *ARGUMENTS]
    with subprocess.Popen(command, cwd=DOCS.parent, env=environment, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        # Reading a terminal that has been closed is an error on Linux.
        with suppress(OSError):
            while chunk := os.read(reader, 65536):
                shown += chunk
    return shown.decode().replace("\r\n", "\n")


if __name__ == "__main__":
    console = Console(record=True, width=WIDTH, file=StringIO())
    console.print(Text.from_ansi(capture().rstrip()))
    console.save_svg(str(DOCS / "dry-run.svg"), title=" ".join(["torchfix", *ARGUMENTS]), theme=MONOKAI)
