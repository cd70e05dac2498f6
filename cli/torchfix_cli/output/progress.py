"""A line of progress on a terminal, once a run has lasted long enough to need one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_DELAY_S = 0.7
_REFRESH_S = 0.1
_BAR_CELLS = 24


@contextmanager
def progress(total: int, quiet: bool = False) -> Iterator[Callable[[object], None]]:
    """Yields a function to call as each file is done. rich's bar has a thread, which makes forking unsafe."""
    enabled = not quiet and sys.stderr.isatty()
    full, empty = "━─" if "utf" in (sys.stderr.encoding or "").lower() else "#-"
    next_draw = time.monotonic() + _DELAY_S
    done = 0
    drawn = ""

    def advance(_result: object) -> None:
        nonlocal done, drawn, next_draw
        done += 1
        if enabled and time.monotonic() >= next_draw:
            next_draw = time.monotonic() + _REFRESH_S
            bar = (full * (_BAR_CELLS * done // total)).ljust(_BAR_CELLS, empty)
            drawn = f"Checking {bar} {done:,} of {total:,} files"
            print(f"\r{drawn}", end="", file=sys.stderr, flush=True)

    try:
        yield advance
    finally:
        if drawn:
            print(f"\r{' ' * len(drawn)}\r", end="", file=sys.stderr, flush=True)
