"""What clicks and a box mean. The segmenter offers readings, and the automatic map chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from sanet.errors import SanetError
from sanet.io.picture import Floats, Pixels, Size
from sanet.models.segmenter import MAP_SIDE, Place, Thing
from sanet.optics.edges import SURE

AGREEMENT = 0.75
"""The IoU from which a reading and a part of the automatic map are taken for one thing."""
POOR = 0.5
"""Of the IoU that the best reading expects."""
GOOD, ON_MAP = 0.75, 0.65
"""The IoU that a reading expects, and the share of it that lies in the map's part."""
NECK = 2
"""The longest cut between two things, over the root of the smaller one's area."""
SPECK = 0.02
"""As a share of the thing."""

Point = tuple[float, float]


@dataclass(frozen=True)
class Prompt:
    """In pixels of the upright image."""

    points: tuple[Point, ...] = ()
    exclude: tuple[Point, ...] = ()
    box: tuple[float, ...] | None = None
    add: bool = False
    """Whether the points and the box join the automatic map, and do not replace it."""

    @classmethod
    def of(cls, points: Any, exclude: Any, box: Any, add: bool) -> "Prompt":
        corners = None if box is None else _rows([box], 4, "a box is (left, top, right, bottom)")[0]
        wanted, unwanted = (
            _rows(each, 2, "points are [(x, y), ...]") for each in (points, exclude)
        )
        return cls(wanted, unwanted, corners, add)

    def __bool__(self) -> bool:
        return bool(self.points or self.exclude or self.box)

    def require_within(self, name: str, size: Size) -> None:
        width, height = size
        frame = f"the picture, which is {width} x {height}; count pixels from its top left corner"
        for x, y in self.points + self.exclude:
            if not (0 <= x < width and 0 <= y < height):
                raise SanetError(f"{name}: the point {x:g},{y:g} lies outside {frame}")
        if self.box:
            (left, top, right, bottom), box = self.box, ",".join(f"{n:g}" for n in self.box)
            if not (left < right and top < bottom):
                raise SanetError(f"{name}: the box {box} is empty; give left,top,right,bottom")
            if min(left, top) < 0 or right > width or bottom > height:
                raise SanetError(f"{name}: the box {box} reaches outside {frame}")


class Chooser:
    def __init__(
        self, automatic: Floats, things: Callable[[tuple[Place, ...]], list[Thing]], size: Size
    ) -> None:
        self.automatic = cv2.resize(automatic, (MAP_SIDE, MAP_SIDE)).clip(-SURE, SURE)
        self.things, self.size = things, size

    def chosen(self, prompt: Prompt) -> Floats:
        """Logits (MAP_SIDE, MAP_SIDE). Things add up, and then the excluded ones are taken away."""
        places = [self._place(x + 0.5, y + 0.5) for x, y in prompt.points]
        parts = list(map(self._at, places))
        if box := prompt.box:
            parts.append(self._within(self._place(*box[:2]), self._place(*box[2:])))
        if prompt.add or not parts:
            parts.append(self.automatic)
        logits = np.max(parts, axis=0)
        for x, y in prompt.exclude:
            logits = self._without(logits, self._place(x + 0.5, y + 0.5), places)
        return logits

    def _place(self, x: float, y: float) -> Place:
        return x / self.size[0], y / self.size[1]

    def _at(self, place: Place) -> Floats:
        readings = self._readings(place)
        part = _only(self.automatic, _part_at(self.automatic, place))
        if part.max() <= 0:
            # SAM's own score favours a detail, so it only rules out its poorest readings.
            least = POOR * max(thing.quality for thing in readings)
            return _tidied(max((t for t in readings if t.quality >= least), key=_area).logits)
        best = max(readings, key=lambda thing: _iou(thing.logits, part))
        is_part = _iou(best.logits, part) >= AGREEMENT or _is_piece(best, part > 0)
        return part if is_part else _tidied(best.logits)

    def _within(self, first: Place, last: Place) -> Floats:
        inside = np.zeros_like(self.automatic, bool)
        (top, left), (bottom, right) = _cell(first), _cell(last)
        inside[top : bottom + 1, left : right + 1] = True
        parts = _parts(self.automatic)
        shares = np.bincount(parts.ravel(), inside.ravel()) / np.bincount(parts.ravel()).clip(1)
        own = _only(self.automatic, inside & (parts > 0) & (shares[parts] > 0.8))
        readings = self.things((first, last))
        best = max(readings, key=lambda thing: thing.quality + _iou(thing.logits, own)).logits
        return own if _iou(best, own) >= AGREEMENT else _only(_tidied(best), inside)

    def _without(self, logits: Floats, place: Place, kept: Sequence[Place]) -> Floats:
        """The largest reading that spares the clicked things, and is not all that is selected."""
        part = _part_at(logits, place)
        if not part.any():
            return logits
        if not any(part[_cell(each)] for each in kept) and part.sum() < 0.95 * (logits > 0).sum():
            alone = _only(logits, part)
            if any(_iou(thing.logits, alone) >= AGREEMENT for thing in self._readings(place)):
                return _only(logits, (logits > 0) & ~part)
        readings = self._readings(place)
        sparing = [
            thing
            for thing in readings
            if all(thing.logits[_cell(each)] < 0 for each in kept)
            and np.sum((logits > 0) & (thing.logits < 0)) > 0.2 * np.sum(logits > 0)
        ]
        gone = (max(sparing, key=_area) if sparing else min(readings, key=_area)).logits
        rest = np.minimum(logits, -gone)
        # Two outlines of one thing never quite agree, and would leave a rim.
        cores = cv2.erode((rest > 0).astype(np.uint8), np.ones((5, 5), np.uint8))
        near = _grown(gone > 0, 3)
        return np.where(near & ~_grown(cores, 3), np.float32(-SURE), rest)

    def _readings(self, place: Place) -> list[Thing]:
        things = self.things((place,))
        return [thing for thing in things if thing.logits[_cell(place)] > 0] or things


def _is_piece(thing: Thing, part: Pixels) -> bool:
    """Whether an unsure reading cuts through a part of the map, and not along a neck of it."""
    own = (thing.logits > 0) & part
    if thing.quality >= GOOD or own.sum() <= ON_MAP * _area(thing):
        return False
    # The opening drops the rim by which two outlines of one thing differ.
    rest = cv2.morphologyEx((part & ~own).astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7))) > 0
    return bool(np.sum(_grown(own, 1) & rest) >= NECK * min(own.sum(), rest.sum()) ** 0.5)


def _rows(values: Any, width: int, form: str) -> tuple[Any, ...]:
    try:
        rows = tuple(tuple(map(float, row)) for row in values)
    except (TypeError, ValueError):
        rows = ((),)
    if any(len(row) != width for row in rows):
        raise SanetError(f"{form}, in pixels; correct it")
    return rows


def _cell(place: Place) -> tuple[int, int]:
    column, row = (min(int(share * MAP_SIDE), MAP_SIDE - 1) for share in place)
    return row, column


def _parts(logits: Floats) -> Pixels:
    return cv2.connectedComponents((logits > 0).astype(np.uint8))[1]


def _part_at(logits: Floats, place: Place) -> Pixels:
    parts = _parts(logits)
    return (parts == parts[_cell(place)]) & (parts > 0)


def _only(logits: Floats, region: Pixels) -> Floats:
    """With the region's own soft edge, and nothing else."""
    kept = region | (_grown(region, 3) & (logits <= 0))
    return np.where(kept, logits, np.float32(-SURE))


def _tidied(logits: Floats) -> Floats:
    """Without the specks and pinholes that the segmenter leaves."""
    least = SPECK * np.count_nonzero(logits > 0)
    for _ in ("specks", "pinholes"):
        parts = _parts(logits)
        logits = -_only(logits, (parts > 0) & (np.bincount(parts.ravel())[parts] >= least))
    return logits


def _grown(region: Pixels, reach: int) -> Pixels:
    return cv2.dilate(region.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def _area(thing: Thing) -> int:
    return int(np.count_nonzero(thing.logits > 0))


def _iou(one: Floats, other: Floats) -> float:
    both, either = (
        int(np.count_nonzero(pick(one, other) > 0)) for pick in (np.minimum, np.maximum)
    )
    return both / max(1, either)
