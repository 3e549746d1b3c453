"""Long work that the page can watch and cancel."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from sanet.progress import escape_controls, watcher

_numbers = count()


class Cancelled(BaseException):
    """No handler of ordinary errors may take it for a scene's fault."""


@dataclass
class Task:
    title: str
    scene: str | None
    """None for a batch."""
    id: int = field(default_factory=lambda: next(_numbers))
    step: str = ""
    share: float | None = None
    cancelled: bool = False
    only_looks: bool = False
    """Whether nothing is lost if it is dropped when the user moves on."""

    def report(self, step: str, done: int, total: int) -> None:
        self.check()
        self.step, self.share = (
            (escape_controls(step), done / total) if done < total else ("", None)
        )

    def check(self, *_: object) -> None:
        if self.cancelled:
            raise Cancelled


class Tasks:
    def __init__(self) -> None:
        self._running: dict[int, Task] = {}

    def __iter__(self) -> Iterator[Task]:
        return iter(list(self._running.values()))

    @contextmanager
    def run(self, title: str, scene: str | None = None, only_looks: bool = False) -> Iterator[Task]:
        """A scene's task shows each step's progress. A batch reports its own."""
        task = Task(title, scene, only_looks=only_looks)
        self._running[task.id] = task
        before = watcher.set(task.report if scene else task.check)
        try:
            yield task
        finally:
            watcher.reset(before)
            del self._running[task.id]
