"""What clicks and a box mean. The segmenter sees them together, each with the mask so far.

All maps here are logits (MAP_SIDE, MAP_SIDE), and a component is a connected region of a map.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from sanet.inference.prompt import Point, Prompt
from sanet.io.picture import Floats, Pixels, Size
from sanet.models.segmenter import MAP_SIDE, Candidate, Label, Mark, Place
from sanet.optics.edges import SURE

AGREEMENT = 0.75
"""The IoU from which a candidate and a component of the automatic map are taken for one thing."""
BOXED = 0.8
"""The share of a component that must lie in a box to be meant by it."""
POOR = 0.5
"""Of the IoU that the best candidate expects."""
SPARED = 0.2
"""The share of the automatic subject that an excluded thing should leave."""
DISTINCT = 0.2
"""A thing that is selected by less than this share is another thing, and no lost part."""
FIRM = 2
"""The logit from which a map obeys a click. The matte may go either way with less."""
RIM = np.ones((5, 5), np.uint8)
"""Two outlines of one thing differ by about this much."""

Decode = Callable[[Sequence[Mark], Floats | None], list[Candidate]]


class Chooser:
    def __init__(self, automatic: Floats, decode: Decode, size: Size) -> None:
        self.automatic = cv2.resize(automatic, (MAP_SIDE, MAP_SIDE)).clip(-SURE, SURE)
        self.decode, self.size = decode, size
        # Clicks come one by one, and each builds on those before it.
        self._followed: dict[tuple[Mark, ...], Floats] = {}
        self._excluded: dict[tuple[Place, tuple[Place, ...]], Floats] = {}

    def choose(self, prompt: Prompt) -> Floats:
        """What the box and the points choose, and any automatic subject, less the excluded."""
        kept = tuple(map(self.locate, prompt.points))
        excluded = list(map(self.locate, prompt.exclude))
        marks = [(place, Label.INSIDE) for place in kept]
        if prompt.box:
            left, top, right, bottom = prompt.box
            first = self.locate((left - 0.5, top - 0.5))
            last = self.locate((right - 0.5, bottom - 0.5))
            marks = [(first, Label.TOP_LEFT), (last, Label.BOTTOM_RIGHT), *marks]
        maps = []
        if marks:
            maps.append(self._follow(marks + [(place, Label.OUTSIDE) for place in excluded]))
        if prompt.add or not marks:
            on_map = [place for place in excluded if _holds(self.automatic + FIRM, place)]
            keys = [(place, kept) for place in on_map]
            self._excluded = {
                key: self._excluded[key] if key in self._excluded else self._find_excluded(*key)
                for key in keys
            }
            maps.append(
                np.min([self.automatic, *(-each for each in self._excluded.values())], axis=0)
            )
        return np.max(maps, axis=0)

    def locate(self, point: Point) -> Place:
        return (point[0] + 0.5) / self.size[0], (point[1] + 0.5) / self.size[1]

    def _follow(self, marks: list[Mark]) -> Floats:
        """The first point, or the box, chooses a thing; and each later mark corrects the mask."""
        first = 2 if marks[0][1] == Label.TOP_LEFT else 1
        followed: dict[tuple[Mark, ...], Floats] = {}
        for count in range(first, len(marks) + 1):
            so_far = tuple(marks[:count])
            if so_far in self._followed:
                followed[so_far] = self._followed[so_far]
            elif count > first:
                followed[so_far] = self._correct(followed[so_far[:-1]], so_far)
            else:
                followed[so_far] = (
                    self._choose_within(so_far) if first == 2 else self._choose_at(so_far[0][0])
                )
        self._followed = followed
        return followed[tuple(marks)]

    def _choose_within(self, corners: Sequence[Mark]) -> Floats:
        """The candidate that SAM and the components of the automatic map in the box favour."""
        (top, left), (bottom, right) = (_to_cell(place) for place, _ in corners)
        inside = np.zeros_like(self.automatic, bool)
        inside[top : bottom + 1, left : right + 1] = True
        labels = _label(self.automatic)
        shares = np.bincount(labels.ravel(), inside.ravel()) / np.bincount(labels.ravel()).clip(1)
        own = _keep(self.automatic, inside & _dilate((labels > 0) & (shares[labels] > BOXED)))
        _, *candidates = self.decode(corners, None)
        best = max(candidates, key=lambda each: each.quality + _iou(each.logits, own)).logits
        return own if _iou(best, own) >= AGREEMENT else _keep(best, inside)

    def _choose_at(self, place: Place) -> Floats:
        """One click may mean a sleeve, a coat or its wearer. The automatic map says which."""
        component = _find_component(self.automatic, place)
        if not component.any():
            # SAM's own score favours a detail, so it only rules out its poorest candidates.
            candidates = self._propose(place)
            least = POOR * max(each.quality for each in candidates)
            return max(
                (each.logits for each in candidates if each.quality >= least), key=_measure_area
            )
        own = _keep(self.automatic, _dilate(component))
        candidates = self.decode([(place, Label.INSIDE)], own)
        best = max((each.logits for each in candidates), key=lambda each: _iou(each, own))
        return own if _iou(best, own) >= AGREEMENT or not _holds(best, place) else best

    def _correct(self, logits: Floats, marks: Sequence[Mark]) -> Floats:
        """Obey the last mark. Only the region around it changes, so no earlier choice is lost."""
        place, label = marks[-1]
        sign = np.float32(1 if label == Label.INSIDE else -1)
        before = sign * logits  # over 0 where the mark is obeyed
        if _holds(before - FIRM, place):
            return logits
        if label == Label.INSIDE and not _lies_in_box(place, marks):
            thing = self._choose_at(place)
            if _measure_area(np.minimum(thing, logits)) < DISTINCT * _measure_area(thing):
                return np.maximum(logits, thing)
        opposite = [
            each for each, its in marks if its == (Label.OUTSIDE if sign > 0 else Label.INSIDE)
        ]

        def obeys(candidate: Floats) -> bool:
            return _holds(candidate, place) and not any(
                _holds(candidate, each) for each in opposite
            )

        first, *others = self.decode(marks, logits)
        ranked = [first, *sorted(others, key=lambda each: -each.quality)]
        after = next(filter(obeys, (sign * each.logits for each in ranked)), None)
        if after is None:  # then the thing there is asked for by itself
            alone = [each.logits for each in self._propose(place, opposite)]
            after = min(filter(obeys, alone), key=_measure_area, default=before)
        changed = _dilate(_find_component(np.minimum(after, FIRM - before), place))
        return sign * np.where(changed, np.maximum(before, after), before)

    def _find_excluded(self, place: Place, kept: Sequence[Place]) -> Floats:
        """The largest thing there that spares the `kept` places and some of the subject."""
        subject = self.automatic > 0
        things = [each.logits for each in self._propose(place, kept)]
        sparing = [
            thing
            for thing in things
            if not any(_holds(thing, each) for each in kept)
            and np.sum(subject & (thing < 0)) > SPARED * subject.sum()
        ]
        thing = max(sparing, key=_measure_area) if sparing else min(things, key=_measure_area)
        return cv2.dilate(thing, RIM)

    def _propose(self, place: Place, outside: Sequence[Place] = ()) -> list[Candidate]:
        """The things at a place that may be meant."""
        marks = [(place, Label.INSIDE), *((each, Label.OUTSIDE) for each in outside)]
        _, *candidates = self.decode(marks, None)
        return [each for each in candidates if _holds(each.logits, place)] or candidates


def _lies_in_box(place: Place, marks: Sequence[Mark]) -> bool:
    (first, label), (last, _) = marks[:2]
    return label == Label.TOP_LEFT and all(
        first[axis] <= place[axis] <= last[axis] for axis in (0, 1)
    )


def _to_cell(place: Place) -> tuple[int, int]:
    column, row = (min(int(share * MAP_SIDE), MAP_SIDE - 1) for share in place)
    return row, column


def _holds(logits: Floats, place: Place) -> bool:
    return bool(logits[_to_cell(place)] > 0)


def _label(logits: Floats) -> Pixels:
    """Each component has its own number, and the background 0."""
    return cv2.connectedComponents((logits > 0).astype(np.uint8))[1]


def _find_component(logits: Floats, place: Place) -> Pixels:
    labels = _label(logits)
    return (labels == labels[_to_cell(place)]) & (labels > 0)


def _keep(logits: Floats, region: Pixels) -> Floats:
    return np.where(region, logits, np.float32(-SURE))


def _dilate(region: Pixels) -> Pixels:
    return cv2.dilate(region.astype(np.uint8), RIM) > 0


def _measure_area(logits: Floats) -> int:
    return int(np.count_nonzero(logits > 0))


def _iou(one: Floats, other: Floats) -> float:
    return _measure_area(np.minimum(one, other)) / max(1, _measure_area(np.maximum(one, other)))
