"""Whether pictures belong together."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from sanet.capture.scene import Scene
from sanet.errors import SanetError
from sanet.io.images import fitted, thumbnail
from sanet.io.picture import Floats, Picture, Stack

LEAST_LIKENESS = 0.55
"""Unrelated photographs stay under it, and even the two ends of a real sweep over it."""
MOST_REFOCUSING = 0.3
"""By how much the logarithm of local detail may vary between a light field's views."""
SEVERAL = (
    "give each stack alone; or split them with --group; "
    "or, for a data set or single photographs, use --data"
)


def require_same_shape(scene: Scene) -> None:
    """Slices may be smaller than the image, or squeezed to a square as in data sets."""
    for picture in scene.stack[1:]:
        if picture.size != scene.stack[0].size:
            raise SanetError(
                f"{picture.label}: is {_size(picture)} but {scene.stack[0].label} is "
                f"{_size(scene.stack[0])}, so they are not one stack; {SEVERAL}"
            )
    if scene.image and scene.stack:
        ratio, wanted = (np.divide(*picture.size) for picture in (scene.stack[0], scene.image))
        if ratio != 1 and abs(ratio / wanted - 1) > 0.05:
            raise SanetError(
                f"{scene.stack[0].label}: is {_size(scene.stack[0])}, another shape than "
                f"its image, {_size(scene.image)}; crop or turn them alike"
            )


def require_related(outlines: Sequence[tuple[str, Floats]]) -> None:
    """Refuse slices, given as labels and outlines, that show different things."""
    for (one, first), (other, second) in pairwise(pair for pair in outlines if telling(pair[1])):
        if not related(first, second):
            raise SanetError(
                f"{other}: shows another scene than {one}, so they are not one stack; {SEVERAL}"
            )


def require_light_field(views: Sequence[Stack]) -> None:
    """Takes of a sweep are numbered as a grid of views is, but views share one scene and focus."""
    # A lenslet camera's outermost views are dark and smeared.
    inset = min(len(views), len(views[0])) // 4
    inner = [row[inset : len(row) - inset] for row in views[inset : len(views) - inset]]
    corners = [inner[row][column] for row in (0, -1) for column in (0, -1)]
    details = np.log(list(map(_detail, corners)))
    shapes = list(filter(telling, map(outline, (inner[0][1], inner[0][0], inner[1][0]))))
    refocused = np.median(np.ptp(details, axis=0)) > MOST_REFOCUSING
    if refocused or not all(related(*pair) for pair in pairwise(shapes)):
        takes = views if len(views) <= len(views[0]) else list(zip(*views, strict=True))
        raise SanetError(
            f"{' and '.join(take[0].label for take in takes[:2])}: seem to begin {len(takes)} "
            "takes, for they are no views of one light field; give each take alone; "
            "or split them with --group auto; or, if they are views, state the --grid"
        )


def outline(picture: Picture) -> Floats:
    """Shapes so coarse that defocus hardly changes them."""
    grey = cv2.cvtColor(thumbnail(picture, (40, 40)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 3)


def telling(shapes: Floats) -> bool:
    return bool(shapes.std() > 1)


def related(first: Floats, second: Floats) -> bool:
    """For two outlines. The search allows for hand shake of an eighth of the frame."""
    likeness = cv2.matchTemplate(first, second[5:-5, 5:-5], cv2.TM_CCOEFF_NORMED).max()
    return bool(likeness >= LEAST_LIKENESS)


def _detail(picture: Picture) -> Floats:
    """(4, 4): fine detail for the light that there is, as outer views are darker."""
    grey = thumbnail(picture, fitted(picture.size, 384)).mean(axis=2, dtype=np.float32)
    detail = np.abs(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), -1))
    fine, light = (
        cv2.resize(part, (4, 4), interpolation=cv2.INTER_AREA) for part in (detail, grey)
    )
    return fine / (light + 1) + 0.002


def _size(picture: Picture) -> str:
    return "{} x {}".format(*picture.size)
