"""Room for deeply nested code, and no time lost in the garbage collector."""

import gc
import queue
import sys
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

_STACK_BYTES = 64 * 2**20
_RECURSION_LIMIT = 10_000


def on_large_stack(produce: Iterable[T], consume: Callable[[T], None]) -> None:
    """Iterate in a thread with a large stack. Items and errors arrive in this one, which Ctrl-C reaches."""
    items: queue.SimpleQueue[tuple[T] | BaseException | None] = queue.SimpleQueue()
    stopped = threading.Event()

    def work() -> None:
        try:
            for item in produce:
                items.put((item,))
                if stopped.is_set():
                    break
            items.put(None)
        except BaseException as error:
            items.put(error)

    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    # Trees are cyclic and long-lived: the collector would walk them again and again, and free nothing.
    gc.disable()
    try:
        size = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=work, name="torchfix", daemon=True).start()
        finally:
            threading.stack_size(size)
        while isinstance(message := items.get(), tuple):
            consume(message[0])
        # Not after Ctrl-C, when the thread may still be deep in a file.
        sys.setrecursionlimit(limit)
        if message is not None:
            raise message
    finally:
        stopped.set()
        if collecting:
            gc.enable()
