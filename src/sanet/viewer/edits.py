"""What a user has done to a scene, and the file that keeps it."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt

from sanet.errors import blame_file, require_known_format
from sanet.inference.brush import Stroke
from sanet.inference.prediction import Prediction
from sanet.inference.prompt import Point
from sanet.inference.session import Session
from sanet.io.writing import write_text
from sanet.models.settings import Settings

EDITS_FORMAT = 1

Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]


class Painting(Settings):
    path: Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1)]
    radius: Annotated[float, Field(gt=0, le=1e4)]
    erases: bool = False


class Edits(Settings):
    """The arguments of `Session.predict`, and the slices to do `without`."""

    points: tuple[Point, ...] = ()
    exclude: tuple[Point, ...] = ()
    box: tuple[float, float, float, float] | None = None
    add: bool = True
    strokes: tuple[Painting, ...] = ()
    without: tuple[NonNegativeInt, ...] = ()

    def apply(self, session: Session) -> Prediction:
        strokes = [Stroke(**vars(each)) for each in self.strokes]
        return session.predict(self.points, self.exclude, self.box, add=self.add, strokes=strokes)


def read_edits(path: Path) -> Edits:
    if not path.exists():
        return Edits()
    with blame_file(path, "delete it to start this scene afresh"):
        record = json.loads(path.read_bytes())
        require_known_format(path, record["format"], EDITS_FORMAT)
        return Edits.model_validate(record["edits"])


def write_edits(path: Path, edits: Edits, scene: str) -> None:
    if edits == Edits():
        path.unlink(missing_ok=True)
    else:
        record = {"format": EDITS_FORMAT, "scene": scene, "edits": edits.model_dump()}
        write_text(path, json.dumps(record))
