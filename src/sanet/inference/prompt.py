"""The clicks and the box by which a user chooses the subject."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sanet.errors import SanetError
from sanet.io.picture import Size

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
        if box is not None:
            (box,) = parse_rows([box], 4, "a box is (left, top, right, bottom)")
        form = "points are [(x, y), ...]"
        return cls(parse_rows(points, 2, form), parse_rows(exclude, 2, form), box, add)

    def __bool__(self) -> bool:
        return bool(self.points or self.exclude or self.box)

    def require_within(self, name: str, size: Size) -> None:
        width, height = size
        frame = f"the picture, which is {width} x {height}"
        remedy = "count pixels from its top left corner"
        for x, y in self.points + self.exclude:
            if not (0 <= x < width and 0 <= y < height):
                raise SanetError(f"{name}: the point {x:g},{y:g} lies outside {frame}", remedy)
        if self.box:
            left, top, right, bottom = self.box
            box = ",".join(f"{side:g}" for side in self.box)
            if not (left < right and top < bottom):
                raise SanetError(f"{name}: the box {box} is empty", "give left,top,right,bottom")
            if min(left, top) < 0 or right > width or bottom > height:
                raise SanetError(f"{name}: the box {box} reaches outside {frame}", remedy)


def parse_rows(values: Any, width: int, form: str) -> tuple[Any, ...]:
    with suppress(TypeError, ValueError):
        rows = tuple(tuple(map(float, row)) for row in values)
        if all(len(row) == width for row in rows):
            return rows
    raise SanetError(f"{form}, in pixels", "correct it")
