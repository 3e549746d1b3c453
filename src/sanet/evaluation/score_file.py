"""The score file: one method on one data set."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sanet.errors import blame_file, require_known_format
from sanet.io.writing import encode_text, require_suffix
from sanet.metrics import CURVES, Convention
from sanet.models.settings import Cost
from sanet.results.claims import claim, require_replaceable
from sanet.results.outputs import Output

SCORE_FORMAT = 2
"""Format 1 lacks the digest of the masks."""
TRAINING_SPLIT = "training split"
SEEN = "scenes that the model was trained on"
PAPER_SCORES = ("adaptive_f", "s", "adaptive_e", "mae")
ALL_SCORES = (*PAPER_SCORES, "mean_f", "max_f", "mean_e", "max_e", "weighted_f")


class SceneRow(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    mae: float
    s: float
    adaptive_f: float
    adaptive_e: float
    mean_f: float
    mean_e: float
    weighted_f: float | None = None
    resized: bool = False
    files: dict[str, str] = {}
    """Paths of the image, mask and map, as far as they exist. On disk they are relative."""


class ScoreFile(BaseModel):
    """One method's scores on one data set. docs/scoring.md describes the fields.

    Examples
    --------
    >>> sanet.evaluate_maps("maps/Theirs/shapes", "shapes/masks").save("theirs.json")
    >>> sanet.ScoreFile.load("theirs.json").count
    4
    """

    model_config = ConfigDict(allow_inf_nan=False)

    format: int = SCORE_FORMAT
    method: str
    dataset: str
    count: int
    convention: Convention
    masks: str | None = None
    """A digest of the masks' pixels, which tells apart two data sets of one name."""
    stack_withheld: bool = False
    resized: int = 0
    """How many maps were resized to their mask."""
    notes: list[str] = []
    cost: Cost | None = None
    scores: dict[str, float]
    curves: dict[str, Annotated[list[float], Field(min_length=256, max_length=256)]]
    scenes: Annotated[list[SceneRow], Field(min_length=1)]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        lacking = {*ALL_SCORES[:-1], *CURVES} - {*self.scores, *self.curves}
        if lacking or self.count != len(self.scenes):
            raise ValueError("scores, curves or scenes are missing")
        return self

    @classmethod
    def load(cls, path: str | Path) -> "ScoreFile":
        """Read a score file of any released format. Raises SanetError if it is none."""
        path = Path(path)
        with blame_file(path, "give a score file that sanet evaluate wrote"):
            fields = json.loads(path.read_bytes())
            require_known_format(path, fields["format"], SCORE_FORMAT)
            scores = cls.model_validate(fields | {"format": SCORE_FORMAT})
            return scores._map_files(lambda file: path.resolve().parent / file)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write it as JSON. Without `overwrite`, a file that is not our own raises SanetError."""
        path = Path(path)
        require_suffix(path, [".json"])
        output = Output(path, "scores")
        with claim([output], overwrite) as files:
            files.write(output, self.encode(path.resolve().parent))

    def encode(self, folder: Path) -> bytes:
        """The file as it would lie in `folder`, from which it gives its scenes' paths."""

        def relative(file: str) -> Path:
            same_drive = Path(file).anchor == folder.anchor
            return Path(os.path.relpath(file, folder) if same_drive else file)

        fields = self._map_files(relative).model_dump(exclude_none=True)
        return encode_text(json.dumps(fields, indent=1))

    @classmethod
    def require_savable(cls, path: Path, overwrite: bool) -> None:
        """Raise now what `save` would raise after the scoring."""
        require_suffix(path, [".json"])
        require_replaceable([Output(path, "scores")], overwrite)

    def _map_files(self, move: Callable[[str], Path]) -> "ScoreFile":
        copy = self.model_copy(deep=True)
        for row in copy.scenes:
            row.files = {role: move(file).as_posix() for role, file in row.files.items()}
        return copy
