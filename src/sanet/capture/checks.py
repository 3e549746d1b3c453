"""Whether pictures belong together."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from sanet.capture.scene import Scene
from sanet.errors import Remedy, SanetError
from sanet.io.images import fit_size, make_thumbnail
from sanet.io.picture import Floats, Picture, Stack

LEAST_SIMILARITY = 0.55
"""Unrelated photographs stay under it, and even the two ends of a real sweep over it."""
MOST_REFOCUSING = 0.3
"""By how much the logarithm of local detail may vary between a light field's views."""
SEVERAL = (
    "give each stack alone",
    Remedy("split them with", "--group"),
    Remedy("for a data set or single photographs, use", "--data"),
)


def require_same_shape(scene: Scene) -> None:
    """Slices may be smaller than the image, or squeezed to a square as in data sets."""
    if not scene.stack:
        return
    first, *others = scene.stack
    for picture in others:
        if picture.size != first.size:
            raise SanetError(
                f"{picture.label}: is {_format_size(picture)} but {first.label} is "
                f"{_format_size(first)}, so they are not one stack",
                *SEVERAL,
            )
    ratio = np.divide(*first.size)
    if scene.image and ratio != 1 and abs(ratio / np.divide(*scene.image.size) - 1) > 0.05:
        raise SanetError(
            f"{first.label}: is {_format_size(first)}, another shape than its image, "
            f"{_format_size(scene.image)}",
            "crop or turn them alike",
        )


def require_related(outlines: Sequence[tuple[str, Floats]]) -> None:
    """Refuse slices, given as labels and outlines, that show different things."""
    for (one, first), (other, second) in pairwise(pair for pair in outlines if has_shapes(pair[1])):
        if not are_related(first, second):
            raise SanetError(
                f"{other}: shows another scene than {one}, so they are not one stack", *SEVERAL
            )


def require_light_field(views: Sequence[Stack]) -> None:
    """Takes of a sweep are numbered as a grid of views is, but views share one scene and focus."""
    # A lenslet camera's outermost views are dark and smeared.
    inset = min(len(views), len(views[0])) // 4
    inner = [row[inset : len(row) - inset] for row in views[inset : len(views) - inset]]
    corners = [inner[row][column] for row in (0, -1) for column in (0, -1)]
    details = np.log(list(map(_measure_detail, corners)))
    shapes = list(filter(has_shapes, map(draw_outline, (inner[0][1], inner[0][0], inner[1][0]))))
    refocused = np.median(np.ptp(details, axis=0)) > MOST_REFOCUSING
    if refocused or not all(are_related(*pair) for pair in pairwise(shapes)):
        takes = views if len(views) <= len(views[0]) else list(zip(*views, strict=True))
        raise SanetError(
            f"{' and '.join(take[0].label for take in takes[:2])}: seem to begin {len(takes)} "
            "takes, for they are no views of one light field",
            "give each take alone",
            Remedy("split them with", "--group", "auto"),
            Remedy("if they are views, state the", "--grid"),
        )


def draw_outline(picture: Picture) -> Floats:
    """Shapes so coarse that defocus hardly changes them."""
    grey = cv2.cvtColor(make_thumbnail(picture, (40, 40)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 3)


def has_shapes(shapes: Floats) -> bool:
    return bool(shapes.std() > 1)


def are_related(first: Floats, second: Floats) -> bool:
    """For two outlines. The search allows for hand shake of an eighth of the frame."""
    similarity = cv2.matchTemplate(first, second[5:-5, 5:-5], cv2.TM_CCOEFF_NORMED).max()
    return bool(similarity >= LEAST_SIMILARITY)


def _measure_detail(picture: Picture) -> Floats:
    """(4, 4): fine detail for the light that there is, as outer views are darker."""
    grey = make_thumbnail(picture, fit_size(picture.size, 384)).mean(axis=2, dtype=np.float32)
    detail = np.abs(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), -1))
    fine, light = (
        cv2.resize(part, (4, 4), interpolation=cv2.INTER_AREA) for part in (detail, grey)
    )
    return fine / (light + 1) + 0.002


def _format_size(picture: Picture) -> str:
    return "{} x {}".format(*picture.size)
