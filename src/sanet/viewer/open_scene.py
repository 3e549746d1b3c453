"""The scene that is open: it is encoded once, and then answers each edit quickly."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from sanet.capture.capture import Capture
from sanet.inference.model import Model
from sanet.progress import escape_controls
from sanet.viewer.edits import Edits
from sanet.viewer.library import Item
from sanet.viewer.pictures import Pictures
from sanet.viewer.tasks import Tasks


class OpenScene:
    def __init__(self, model: Model, item: Item, edits: Edits) -> None:
        self.item = item
        self.session = model.encode(Capture(item.job.open(), without=edits.without))
        self.apply(edits)

    def apply(self, edits: Edits) -> None:
        self.prediction, self.edits = edits.apply(self.session), edits
        self.pictures = Pictures(self.prediction)
        self.item.note(self.prediction)

    def describe(self) -> dict[str, Any]:
        capture = self.session.capture
        usable = set(capture.usable)
        slices = [
            {"label": escape_controls(each.label), "used": index in usable}
            for index, each in enumerate(capture.stack)
        ]
        return self.item.to_row() | {"size": capture.size, "slices": slices, "edits": self.edits}


class SceneHolder:
    """Holds one scene at a time, as a large one takes a gigabyte."""

    def __init__(self, model: Model, tasks: Tasks) -> None:
        self.model, self.tasks = model, tasks
        self._lock = Lock()
        self._opened: OpenScene | None = None

    @contextmanager
    def hold(self, item: Item, title: str, edits: Edits | None = None) -> Iterator[OpenScene]:
        """The scene with its stored edits; or with new `edits`, which are stored if they work."""
        with self.tasks.run(title, item.id, edits is None) as task, self._lock:
            task.check()
            if self._opened and self._opened.item is not item:
                self._opened = None
            if edits is not None:
                self._edit(item, edits)
            elif not self._opened:
                with item.blame():
                    self._opened = OpenScene(self.model, item, item.edits())
            assert self._opened
            yield self._opened

    def _edit(self, item: Item, edits: Edits) -> None:
        if self._opened and self._opened.edits.without == edits.without:
            self._opened.apply(edits)
        else:
            self._opened = None
            self._opened = OpenScene(self.model, item, edits)
        item.keep(edits)
