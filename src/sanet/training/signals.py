"""The signals by which a person or a scheduler asks a run to stop."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sanet.errors import SanetError

STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGUSR1")]
RESUME = "the same command resumes"


@contextmanager
def handle(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Only the main thread can have handlers."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {each: signal.signal(each, handler) for each in STOPPING if is_main}
    try:
        yield
    finally:
        for each, previous in earlier.items():
            signal.signal(each, previous)


def ignore() -> None:
    for each in STOPPING:
        signal.signal(each, signal.SIG_IGN)


def pass_on(number: int, _: Any) -> None:
    """A handler: the processes that train get to save, and any other work just ends."""
    children = multiprocessing.active_children()
    if not children:
        raise SanetError(f"stopped by {signal.Signals(number).name}", RESUME)
    for child in children:
        assert child.pid
        os.kill(child.pid, number)
