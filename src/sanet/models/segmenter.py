"""What thing lies at a point or in a box, by SAM 2.1 (Ravi et al., 2024).

The package holds its two graphs, which tools/export_segmenter.py writes; the hub has its weights.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sanet.io.images import resize
from sanet.io.picture import Floats, Pixels
from sanet.models import hub
from sanet.models.files import SHIPPED, read_metadata
from sanet.models.graph import Graph
from sanet.models.preprocess import normalise

SIDE = 1024
MAP_SIDE = SIDE // 4
ENCODER = SHIPPED / "segmenter-encoder.onnx"
DECODER = SHIPPED / "segmenter-decoder.onnx"
FEATURES = "fine", "middle", "coarse"

Place = tuple[float, float]
"""x and y, as shares of the width and the height."""


class Label(IntEnum):
    """What a place says about the thing, by SAM's own numbers."""

    OUTSIDE = 0
    INSIDE = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


Mark = tuple[Place, Label]


class Candidate(NamedTuple):
    """One of the masks that a click or a box may mean."""

    logits: Floats
    """(MAP_SIDE, MAP_SIDE) over the whole frame."""
    quality: float
    """The IoU that the network expects of it."""


class Segmenter:
    def __init__(self) -> None:
        weights = hub.fetch(hub.SEGMENTER)
        self._encoder = Graph(ENCODER, read_metadata(ENCODER), weights)
        self._decoder = Graph(DECODER, read_metadata(DECODER), weights)

    def encode(self, image: Pixels) -> dict[str, Floats]:
        return self._encoder(image=normalise(resize(image, (SIDE, SIDE)))[None])

    def decode(
        self, features: dict[str, Floats], marks: Sequence[Mark], previous: Floats | None = None
    ) -> list[Candidate]:
        """Four masks of the thing that all `marks` describe, given any `previous` logits of it.

        The first is for marks that leave no doubt. The others are for one that does, and may be a
        sleeve, a coat and its wearer.
        """
        places, labels = zip(*marks, strict=True)
        found = self._decoder(
            **features,
            points=np.array(places, np.float32) * SIDE - 0.5,
            labels=np.array(labels, np.int64),
            previous=np.zeros((MAP_SIDE, MAP_SIDE), np.float32) if previous is None else previous,
            has_previous=np.array([previous is not None]),
        )
        return list(map(Candidate, found["logits"], found["qualities"].tolist()))
