"""A run's folder: what it was asked to do, and how far it has come."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sanet.datasets.discovery import DRAWN
from sanet.errors import SanetError, blame_file, join_names, require_known_format
from sanet.io.writing import encode_text, write_text
from sanet.models.files import SHIPPED_NAMES, read_card
from sanet.models.migrations import upgrade_architecture
from sanet.progress import log
from sanet.results.claims import Claim
from sanet.results.outputs import Output
from sanet.results.records import read_record
from sanet.training.checkpoint import RUN_FORMAT, Checkpoint
from sanet.training.loading import change_recipe, make_recipe
from sanet.training.machine import is_first_process
from sanet.training.recipe import Recipe, flatten
from sanet.training.signals import RESUME
from sanet.training.splits import SPLIT_SEED, Splits
from sanet.training.validation import describe_change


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
    def lock(self) -> Iterator[None]:
        """The system lets go of the lock when its process ends, however that happens."""
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                yield
        except Timeout:
            raise SanetError(
                f"{self.folder}: another process is training it", "wait, or choose another folder"
            ) from None

    def adapt_recipe(self, recipe: Recipe) -> Recipe:
        """The recipe, with what a run here must keep even though releases or its epochs change."""
        if not self.record.exists():
            return recipe
        begun, stated, _ = self._read_record()
        kept = self._keep_network(recipe, begun, stated) | _keep_stages(recipe, begun)
        return change_recipe(recipe, kept)

    def claim(self, recipe: Recipe, splits: Splits) -> None:
        """Start a run here, or make sure that the one here is the same."""
        scenes = [
            {entry.fingerprint(): entry.name for entry in entries}
            for entries in (splits.training + splits.unlabelled, splits.validation)
        ]
        if self.record.exists():
            self._require_same(recipe, scenes)
        elif self.folder.exists() and any(self.folder.glob("[!.]*")):
            raise SanetError(f"{self.folder}: holds files but no run", "choose an empty folder")
        else:
            record = {"format": RUN_FORMAT, "recipe": recipe.as_settings(), "scenes": scenes}
            write_text(self.record, json.dumps(record, indent=1))
        if not is_first_process():
            return
        if objection := _find_objection(self.result):
            raise SanetError(f"{self.result}: {objection}", "move it away to go on with the run")
        _publish(self.folder / "recipe.toml", encode_text(recipe.as_toml()))
        for name, held_out in splits.held_out.items():
            lines = [f"# Test scenes of {DRAWN} (seed {SPLIT_SEED})", *held_out, ""]
            _publish(self.folder / f"{name}-test.txt", encode_text("\n".join(lines)))

    def write_log(self, history: list[dict[str, float]]) -> None:
        text = io.StringIO()
        table = csv.DictWriter(text, list(history[0]))
        table.writeheader()
        table.writerows(history)
        _publish(self.folder / "log.csv", encode_text(text.getvalue()))

    def finish(self, epochs: int) -> None:
        """Publish the best model as the result, and say what it gained over any starting model."""
        progress = Checkpoint.read(self.checkpoint).progress
        if progress.epoch < epochs:
            raise SanetError(f"{self.folder}: stopped after {progress.epoch} epochs", RESUME)
        _publish(self.result, self.best.read_bytes())
        for leftover in self.folder.glob(".unfinished-*"):
            leftover.unlink(missing_ok=True)
        if progress.start:
            for line in describe_change(progress.start, read_card(self.result).scores):
                log.info(line)

    def _keep_network(self, recipe: Recipe, begun: Recipe, stated: set[str]) -> dict[str, Any]:
        """The run's release may have shipped another model, or have lacked some of today's keys."""
        if begun.model.kind != recipe.model.kind:
            return {}
        model = flatten({"model": begun.model.model_dump(exclude={"input_size"})})
        if recipe.start_from in SHIPPED_NAMES and self.checkpoint.exists():
            return model
        return {key: value for key, value in model.items() if key not in stated}

    def _read_record(self) -> tuple[Recipe, set[str], list[list[str]]]:
        """The recipe as begun, the keys that its format had, and the scenes' fingerprints."""
        with blame_file(self.record, "choose another folder"):
            stored = json.loads(self.record.read_text(encoding="utf-8"))
            require_known_format(self.record, stored["format"], RUN_FORMAT, "resume")
            stated = stored["recipe"]
            model = upgrade_architecture({"kind": stated["model.kind"]}, stored["format"])
            settings = flatten({"model": model}) | stated
            return (
                make_recipe(settings, self.record, may_drop=settings),
                set(stated),
                list(map(list, stored["scenes"])),
            )

    def _require_same(self, recipe: Recipe, scenes: list[dict[str, str]]) -> None:
        begun, _, fingerprints = self._read_record()
        if recipe.epochs > begun.epochs:
            begun = begun.extend(recipe.epochs)
        asked = recipe.as_settings()
        changes = [
            f"{key} was {value}"
            for key, value in begun.as_settings().items()
            if asked.get(key, value) != value
        ]
        if fingerprints != list(map(list, scenes)):
            changes.append("the scenes differ")
        if changes:
            raise SanetError(
                f"{self.folder}: holds another run ({join_names(changes, 4)})",
                "train its recipe.toml on its scenes to resume it, or choose another folder",
            )


def _keep_stages(recipe: Recipe, begun: Recipe) -> dict[str, Any]:
    """What more epochs change in a recipe, unless its user has changed that too."""
    if recipe.epochs <= begun.epochs:
        return {}
    before, asked = begun.as_settings(), recipe.as_settings()
    extended = begun.extend(recipe.epochs).as_settings()
    return {key: value for key, value in extended.items() if asked.get(key) == before[key] != value}


def _publish(path: Path, content: bytes) -> None:
    """Write one of the files that users read. Training goes on without one that they changed."""
    if objection := _find_objection(path):
        log.info("%s: %s, and so is kept as it is", path, objection)
        return
    output = Output(path, "run")
    with Claim([output], overwrite=True) as files:
        files.write(output, content)


def _find_objection(path: Path) -> str | None:
    """Earlier versions kept no records, and their runs must resume."""
    return Output(path, "run").find_objection(path) if path.exists() and read_record(path) else None
