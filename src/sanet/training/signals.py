"""The signals by which a person or a scheduler asks a run to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGUSR1")]


def handle(handler: Callable[[int, Any], None] | signal.Handlers) -> dict[signal.Signals, Any]:
    """Gives the handlers that it replaces. Only the main thread can have any."""
    is_main = threading.current_thread() is threading.main_thread()
    return {each: signal.signal(each, handler) for each in STOPPING if is_main}


@contextmanager
def handled(handler: Callable[[int, Any], None]) -> Iterator[None]:
    earlier = handle(handler)
    try:
        yield
    finally:
        for each, previous in earlier.items():
            signal.signal(each, previous)
