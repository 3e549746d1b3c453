"""What networks have made of one capture. It answers any number of prompts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Protocol

import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.brush import Stroke
from sanet.inference.clicks import Chooser, Point, Prompt
from sanet.inference.prediction import Prediction
from sanet.inference.selection import Selection
from sanet.inference.zoom import looked_closer
from sanet.io.picture import Floats
from sanet.models.card import Card
from sanet.models.preprocess import prepare
from sanet.models.segmenter import Segmenter
from sanet.models.settings import Inputs

BLANK_RANGE = 2 / 255 / 0.224
"""Two grey levels, as the network sees them."""
NOTHING = np.full((8, 8), -20, np.float32)


class Engine(Protocol):
    card: Card

    def __call__(self, image: Floats, stack: Floats) -> Floats: ...


def prepared(capture: Capture, inputs: Inputs) -> tuple[Floats, Floats]:
    """All that comes before the network, which another thread may do."""
    return prepare(capture.shown, capture.shown_stack, inputs)


class Session:
    def __init__(
        self,
        engine: Engine,
        segmenter: Callable[[], Segmenter],
        capture: Capture,
        arrays: tuple[Floats, Floats],
    ) -> None:
        self.capture, self._segmenter = capture, segmenter
        family = engine.card.architecture
        if np.ptp(arrays[0], axis=(1, 2)).max() <= BLANK_RANGE * 1.01:
            self._automatic = Selection(capture, NOTHING, least_area=1)
        else:
            logits = engine(*arrays)
            if family.looks_closer:
                logits = looked_closer(logits, capture, engine.card.inputs, engine)
            self._automatic = Selection(
                capture, logits, family.follows_edges, family.least_area, family.solid
            )
        self._last = Prompt(), self._automatic

    def predict(
        self,
        points: Iterable[Point] = (),
        exclude: Iterable[Point] = (),
        box: Sequence[float] | None = None,
        *,
        add: bool = False,
        strokes: Iterable[Stroke] = (),
    ) -> Prediction:
        """The subject; or the things at `points` and in the `box`, without those at `exclude`.

        Places are (x, y) and (left, top, right, bottom) in pixels of the upright image. With `add`,
        the things join the subject. `strokes` are painted last.
        """
        prompt = Prompt.of(points, exclude, box, add)
        prompt.require_within(self.capture.name, self.capture.size)
        if prompt and prompt != self._last[0]:
            self._last = prompt, Selection(self.capture, self.chooser.chosen(prompt))
        return Prediction(self._last[1] if prompt else self._automatic, tuple(strokes))

    @cached_property
    def chooser(self) -> Chooser:
        """The first click waits for this: a second network's encoding."""
        segmenter, automatic = self._segmenter(), self._automatic
        things = partial(segmenter.things, segmenter.encode(self.capture.overview))
        return Chooser(automatic.logits, lru_cache(64)(things), self.capture.size)
