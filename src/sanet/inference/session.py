"""What a network has made of one capture."""

from typing import Protocol

import cv2
import numpy as np

from sanet.capture.capture import Capture
from sanet.inference.prediction import Prediction
from sanet.io.picture import Floats, Pixels
from sanet.models.card import Card
from sanet.models.preprocess import prepare
from sanet.models.settings import Inputs
from sanet.optics.edges import guided

BLANK_RANGE = 2 / 255 / 0.224
"""Two grey levels, as the network sees them."""


class Engine(Protocol):
    card: Card

    def __call__(self, image: Floats, stack: Floats) -> Floats: ...


def prepared(capture: Capture, inputs: Inputs) -> tuple[Floats, Floats]:
    """All that comes before the network, which another thread may do."""
    return prepare(capture.shown, capture.shown_stack, inputs)


class Session:
    def __init__(self, engine: Engine, capture: Capture, arrays: tuple[Floats, Floats]) -> None:
        self.capture, self.family = capture, engine.card.architecture
        blank = np.ptp(arrays[0], axis=(1, 2)).max() <= BLANK_RANGE * 1.01
        self.logits = None if blank else engine(*arrays)

    def predict(self) -> Prediction:
        image = self.capture.shown
        if self.logits is not None:
            enlarge = guided if self.family.follows_edges else _bilinear
            saliency = _sigmoid(enlarge(self.logits, image))
            if np.count_nonzero(saliency > 0.5) >= self.family.least_area * saliency.size:
                return Prediction(self.capture, saliency)
        return Prediction(self.capture, np.zeros(image.shape[:2], np.float32))


def _bilinear(logits: Floats, image: Pixels) -> Floats:
    return cv2.resize(logits, (image.shape[1], image.shape[0]), interpolation=cv2.INTER_LINEAR)


def _sigmoid(values: Floats) -> Floats:
    """In place, and without overflow."""
    values *= 0.5
    np.tanh(values, out=values)
    values += 1
    values *= 0.5
    return values
