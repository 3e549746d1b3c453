"""Progress and messages, on standard error."""

import logging
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")

log = logging.getLogger("sanet")
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)
"""Is told of long work in place of the terminal: what, how far, of how much. It may raise."""
_BARS_LOCK = threading.Lock()


def show_messages() -> None:
    """Turn on the messages and progress bars that the command shows."""
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)


def escape_controls(text: str) -> str:
    """A file name's control characters must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a bar stands in for the stream, to print messages above itself.
        print(escape_controls(record.getMessage()), file=sys.stderr, flush=True)


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Show a bar with the time left, if a terminal is watching and the log is on."""
    if watch := watcher.get():
        watch(description, 0, total)
        for done, item in enumerate(items, start=1):
            yield item
            watch(description, done, total)
        return
    if total < 2 or not log.isEnabledFor(logging.INFO) or not sys.stderr.isatty():
        yield from items
        return
    from rich.markup import escape

    bars = _make_bars()
    with _BARS_LOCK:
        task = bars.add_task(escape(escape_controls(description)), total=total)
        bars.start()
    try:
        for item in items:
            yield item
            bars.advance(task)
    finally:
        with _BARS_LOCK:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


@cache
def _make_bars() -> "Progress":
    """One display, as a scene's bar may lie within a batch's."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
