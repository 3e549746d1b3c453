"""The list of scenes, and how far each has come."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sanet.batch.jobs import Job
from sanet.errors import SanetError, describe_error
from sanet.inference.confidence import LOOK_BELOW
from sanet.inference.prediction import Prediction
from sanet.progress import escape_controls
from sanet.viewer.edits import Edits, read_edits, write_edits


@dataclass
class Item:
    id: str
    job: Job
    edits_file: Path
    dropped: bool
    """Whether its files are our own copies."""
    edited: bool
    outcome: dict[str, Any] = field(default_factory=lambda: {"state": "new"})

    def edits(self) -> Edits:
        return read_edits(self.edits_file)

    def keep(self, edits: Edits) -> None:
        write_edits(self.edits_file, edits, self.job.name)
        self.edited = self.edits_file.exists()

    def note(self, prediction: Prediction) -> None:
        confidence = prediction.confidence
        self.outcome = {
            "state": prediction.small_copy.status,
            "confidence": round(confidence, 2),
            "doubtful": confidence < LOOK_BELOW,
        }

    @contextmanager
    def blame(self) -> Iterator[None]:
        """An error within is shown beside this scene, and so needs no long path."""
        try:
            yield
        except Exception as error:
            words = describe_error(error)
            if places := self.job.folders or self.job.files:
                words = words.removeprefix(f"{places[0].parent}{os.sep}")
            self.outcome = {"state": "error", "error": escape_controls(words)}
            raise SanetError(words) from error

    def to_row(self) -> dict[str, Any]:
        facts = {
            "name": escape_controls(self.job.name),
            "edited": self.edited,
            "dropped": self.dropped,
        }
        return {"id": self.id} | facts | self.outcome


class Library:
    def __init__(self, edits_folder: Path) -> None:
        self.edits_folder = edits_folder
        self._items: dict[str, Item] = {}

    def __iter__(self) -> Iterator[Item]:
        return iter(list(self._items.values()))

    def __getitem__(self, key: str) -> Item:
        if key not in self._items:
            raise SanetError("this scene is not in the list any more", "reload the page")
        return self._items[key]

    def __delitem__(self, key: str) -> None:
        del self._items[key]

    def add(self, jobs: Iterable[Job], dropped: bool = False) -> list[str]:
        keys = []
        for job in jobs:
            key = _identify(job)
            keys.append(key)
            file = self.edits_folder / f"{key}.json"
            self._items.setdefault(key, Item(key, job, file, dropped, file.exists()))
        return keys


def _identify(job: Job) -> str:
    """Edits hold for these files as they are, read in this way, and for nothing else."""
    parts: list[object] = [job.name, job.reading.frames, job.reading.grid, job.reading.group]
    for file in job.files:
        with suppress(OSError):
            parts.append((str(file.resolve()), file.stat().st_size))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
