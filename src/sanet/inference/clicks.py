"""What clicks and a box mean. The segmenter offers candidate masks, and the automatic map chooses.

All maps here are logits (MAP_SIDE, MAP_SIDE), and a component is a connected region of a map.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from sanet.inference.prompt import Prompt
from sanet.io.picture import Floats, Pixels, Size
from sanet.models.segmenter import MAP_SIDE, Candidate, Place
from sanet.optics.edges import SURE

AGREEMENT = 0.75
"""The IoU from which a candidate and a component of the automatic map are taken for one thing."""
POOR = 0.5
"""Of the IoU that the best candidate expects."""
GOOD, ON_MAP = 0.75, 0.65
"""The IoU that a candidate expects, and the share of it that lies in the map's component."""
NECK = 2
"""The longest cut between two things, over the root of the smaller one's area."""
SPECK = 0.02
"""As a share of the thing."""


class Chooser:
    def __init__(
        self, automatic: Floats, propose: Callable[[tuple[Place, ...]], list[Candidate]], size: Size
    ) -> None:
        self.automatic = cv2.resize(automatic, (MAP_SIDE, MAP_SIDE)).clip(-SURE, SURE)
        self.propose, self.size = propose, size

    def choose(self, prompt: Prompt) -> Floats:
        """The chosen things add up, and then the excluded ones are taken away."""
        places = [self._locate(x + 0.5, y + 0.5) for x, y in prompt.points]
        maps = list(map(self._choose_at, places))
        if box := prompt.box:
            maps.append(self._choose_within(self._locate(*box[:2]), self._locate(*box[2:])))
        if prompt.add or not maps:
            maps.append(self.automatic)
        logits = np.max(maps, axis=0)
        for x, y in prompt.exclude:
            logits = self._exclude(logits, self._locate(x + 0.5, y + 0.5), places)
        return logits

    def _locate(self, x: float, y: float) -> Place:
        return x / self.size[0], y / self.size[1]

    def _choose_at(self, place: Place) -> Floats:
        candidates = self._propose_at(place)
        component = _keep(self.automatic, _find_component(self.automatic, place))
        if component.max() <= 0:
            # SAM's own score favours a detail, so it only rules out its poorest candidates.
            least = POOR * max(each.quality for each in candidates)
            fair = [each for each in candidates if each.quality >= least]
            return _tidy(max(fair, key=_measure_area).logits)
        best = max(candidates, key=lambda each: _iou(each.logits, component))
        if _iou(best.logits, component) >= AGREEMENT or _is_piece(best, component > 0):
            return component
        return _tidy(best.logits)

    def _choose_within(self, first: Place, last: Place) -> Floats:
        inside = np.zeros_like(self.automatic, bool)
        (top, left), (bottom, right) = _to_cell(first), _to_cell(last)
        inside[top : bottom + 1, left : right + 1] = True
        labels = _label(self.automatic)
        shares = np.bincount(labels.ravel(), inside.ravel()) / np.bincount(labels.ravel()).clip(1)
        own = _keep(self.automatic, inside & (labels > 0) & (shares[labels] > 0.8))
        candidates = self.propose((first, last))
        best = max(candidates, key=lambda each: each.quality + _iou(each.logits, own)).logits
        return own if _iou(best, own) >= AGREEMENT else _keep(_tidy(best), inside)

    def _exclude(self, logits: Floats, place: Place, kept: Sequence[Place]) -> Floats:
        """Take away the largest candidate that spares the `kept` places and part of the rest."""
        selected, component = logits > 0, _find_component(logits, place)
        if not component.any():
            return logits
        candidates = self._propose_at(place)
        holds_kept = any(component[_to_cell(each)] for each in kept)
        if not holds_kept and component.sum() < 0.95 * selected.sum():
            alone = _keep(logits, component)
            if any(_iou(each.logits, alone) >= AGREEMENT for each in candidates):
                return _keep(logits, selected & ~component)
        sparing = [
            candidate
            for candidate in candidates
            if all(candidate.logits[_to_cell(each)] < 0 for each in kept)
            and np.sum(selected & (candidate.logits < 0)) > 0.2 * selected.sum()
        ]
        gone = max(sparing, key=_measure_area) if sparing else min(candidates, key=_measure_area)
        rest = np.minimum(logits, -gone.logits)
        # Two outlines of one thing never quite agree, and would leave a rim.
        cores = cv2.erode((rest > 0).astype(np.uint8), np.ones((5, 5), np.uint8))
        rim = _dilate(gone.logits > 0, 3) & ~_dilate(cores, 3)
        return np.where(rim, np.float32(-SURE), rest)

    def _propose_at(self, place: Place) -> list[Candidate]:
        candidates = self.propose((place,))
        return [each for each in candidates if each.logits[_to_cell(place)] > 0] or candidates


def _is_piece(candidate: Candidate, component: Pixels) -> bool:
    """Whether an unsure candidate cuts through a component, and not along a neck of it."""
    own = (candidate.logits > 0) & component
    if candidate.quality >= GOOD or own.sum() <= ON_MAP * _measure_area(candidate):
        return False
    # The opening drops the rim by which two outlines of one thing differ.
    others = (component & ~own).astype(np.uint8)
    rest = cv2.morphologyEx(others, cv2.MORPH_OPEN, np.ones((7, 7))) > 0
    return bool(np.sum(_dilate(own, 1) & rest) >= NECK * min(own.sum(), rest.sum()) ** 0.5)


def _to_cell(place: Place) -> tuple[int, int]:
    column, row = (min(int(share * MAP_SIDE), MAP_SIDE - 1) for share in place)
    return row, column


def _label(logits: Floats) -> Pixels:
    """Each component has its own number, and the background 0."""
    return cv2.connectedComponents((logits > 0).astype(np.uint8))[1]


def _find_component(logits: Floats, place: Place) -> Pixels:
    labels = _label(logits)
    return (labels == labels[_to_cell(place)]) & (labels > 0)


def _keep(logits: Floats, region: Pixels) -> Floats:
    """The region with its own soft edge, and nothing else."""
    kept = region | (_dilate(region, 3) & (logits <= 0))
    return np.where(kept, logits, np.float32(-SURE))


def _tidy(logits: Floats) -> Floats:
    """Remove the specks and pinholes that the segmenter leaves."""
    least = SPECK * np.count_nonzero(logits > 0)
    without_specks = _remove_specks(logits, least)
    # A pinhole is a speck of the background.
    return -_remove_specks(-without_specks, least)


def _remove_specks(logits: Floats, least_area: float) -> Floats:
    labels = _label(logits)
    areas = np.bincount(labels.ravel())
    return _keep(logits, (labels > 0) & (areas[labels] >= least_area))


def _dilate(region: Pixels, reach: int) -> Pixels:
    return cv2.dilate(region.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def _measure_area(candidate: Candidate) -> int:
    return int(np.count_nonzero(candidate.logits > 0))


def _iou(one: Floats, other: Floats) -> float:
    either = int(np.count_nonzero((one > 0) | (other > 0)))
    return int(np.count_nonzero((one > 0) & (other > 0))) / max(1, either)
