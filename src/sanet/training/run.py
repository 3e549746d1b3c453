"""A run's folder: what it was asked to do, and how far it has come."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from sanet.datasets.discovery import DRAWN
from sanet.errors import SanetError, listing, require_known_format, unreadable
from sanet.io.writing import encode_text, write_bytes, write_text
from sanet.models.families import upgraded
from sanet.models.files import NAMES
from sanet.progress import log
from sanet.results.claims import Claim
from sanet.results.outputs import Output
from sanet.results.records import read_record
from sanet.training.machine import is_first_process
from sanet.training.recipe import Recipe, recipe_of
from sanet.training.splits import SPLIT_SEED, Splits
from sanet.training.stages import stage_at

RUN_FORMAT = 3


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0
    """Optimiser steps done in this epoch."""
    loss_sum: float = 0
    history: list[dict[str, float]] = field(default_factory=list)
    """One row of log.csv for each finished epoch."""
    start: dict[str, float] = field(default_factory=dict)
    """The validation scores of the model that the run started from."""


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def result(self) -> Path:
        """Exists once the run has finished."""
        return self.folder / "model.safetensors"

    @property
    def best(self) -> Path:
        return self.folder / "best.safetensors"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def record(self) -> Path:
        return self.folder / "run.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system lets go of the lock when its process ends, however that happens."""
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                yield
        except Timeout:
            raise SanetError(
                f"{self.folder}: another process is training it; wait, or choose another folder"
            ) from None

    def as_begun(self, recipe: Recipe) -> Recipe:
        """The recipe, with what a run here must keep even though releases or its epochs change."""
        if not self.record.exists():
            return recipe
        begun, stated, _ = self._recorded()
        if begun.model.kind == recipe.model.kind:
            own_start = recipe.start_from in NAMES and self.checkpoint.exists()
            recipe = recipe.with_settings(
                {
                    key: value
                    for key, value in begun.settings().items()
                    if key.startswith("model.")
                    and key != "model.input_size"
                    and (own_start or key not in stated)
                }
            )
        if recipe.epochs > begun.epochs and recipe.photograph_share == begun.photograph_share:
            return recipe.with_settings({"photograph_share": _extended_share(begun, recipe.epochs)})
        return recipe

    def claim(self, recipe: Recipe, splits: Splits) -> None:
        """Start a run here, or make sure that the one here is the same."""
        scenes = [
            {entry.fingerprint(): entry.name for entry in entries}
            for entries in (splits.training + splits.unlabelled, splits.validation)
        ]
        if self.record.exists():
            self._require_same(recipe, scenes)
        elif self.folder.exists() and any(self.folder.glob("[!.]*")):
            raise SanetError(f"{self.folder}: holds files but no run; choose an empty folder")
        else:
            record = {"format": RUN_FORMAT, "recipe": recipe.settings(), "scenes": scenes}
            write_text(self.record, json.dumps(record, indent=1))
        if not is_first_process():
            return
        if objection := _objection(self.result):
            raise SanetError(f"{self.result}: {objection}; move it away to go on with the run")
        _publish(self.folder / "recipe.toml", encode_text(recipe.as_toml()))
        for name, held_out in splits.held_out.items():
            lines = [f"# Test scenes of {DRAWN} (seed {SPLIT_SEED})", *held_out, ""]
            _publish(self.folder / f"{name}-test.txt", encode_text("\n".join(lines)))

    def save(self, progress: Progress, states: dict[str, Any]) -> None:
        content = io.BytesIO()
        torch.save({"format": RUN_FORMAT, "progress": asdict(progress), **states}, content)
        write_bytes(self.checkpoint, content.getvalue())

    def restore(self) -> tuple[Progress, dict[str, Any]]:
        if not self.checkpoint.exists():
            return Progress(), {}
        with unreadable(self.checkpoint, "delete it to start the run afresh"):
            states = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            return Progress(**states.pop("progress")), states

    def write_log(self, history: list[dict[str, float]]) -> None:
        text = io.StringIO()
        table = csv.DictWriter(text, list(history[0]))
        table.writeheader()
        table.writerows(history)
        _publish(self.folder / "log.csv", encode_text(text.getvalue()))

    def finish(self, epochs: int) -> None:
        if (done := self.restore()[0].epoch) < epochs:
            raise SanetError(
                f"{self.folder}: stopped after {done} epochs; the same command resumes"
            )
        _publish(self.result, self.best.read_bytes())
        for leftover in self.folder.glob(".unfinished-*"):
            leftover.unlink(missing_ok=True)

    def _recorded(self) -> tuple[Recipe, set[str], list[list[str]]]:
        """The recipe as begun, the keys that its format had, and the scenes' fingerprints."""
        with unreadable(self.record, "choose another folder"):
            stored = json.loads(self.record.read_text(encoding="utf-8"))
            require_known_format(self.record, stored["format"], RUN_FORMAT, "resume")
            meant = upgraded({"kind": stored["recipe"]["model.kind"]}, stored["format"])
            settings = {f"model.{key}": value for key, value in meant.items()} | stored["recipe"]
            scenes = list(map(list, stored["scenes"]))
            return recipe_of(settings, self.record), set(stored["recipe"]), scenes

    def _require_same(self, recipe: Recipe, scenes: list[dict[str, str]]) -> None:
        (begun, _, fingerprints), asked = self._recorded(), recipe.settings()
        if recipe.epochs > begun.epochs:
            share = _extended_share(begun, recipe.epochs)
            begun = begun.with_settings({"epochs": recipe.epochs, "photograph_share": share})
        changes = [
            f"{key} was {value}"
            for key, value in begun.settings().items()
            if asked.get(key, value) != value
        ]
        if fingerprints != list(map(list, scenes)):
            changes.append("the scenes differ")
        if changes:
            raise SanetError(
                f"{self.folder}: holds another run ({listing(changes, 4)}); "
                "train its recipe.toml on its scenes to resume it, or choose another folder"
            )


def _publish(path: Path, content: bytes) -> None:
    """Write one of the files that users read. Training goes on without one that they changed."""
    if objection := _objection(path):
        log.info("%s: %s, and so is kept as it is", path, objection)
        return
    output = Output(path, "run")
    with Claim([output], overwrite=True) as files:
        files.write(output, content)


def _objection(path: Path) -> str | None:
    """Earlier versions kept no records, and their runs must resume."""
    return Output(path, "run").objection(path) if path.exists() and read_record(path) else None


def _extended_share(begun: Recipe, epochs: int) -> float:
    """Further epochs all go to the last stage."""
    return stage_at(begun, begun.epochs - 1).epochs.start / epochs
