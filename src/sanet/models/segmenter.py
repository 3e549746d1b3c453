"""What thing lies at a point or in a box, by SAM 2.1 (Ravi et al., 2024).

The package holds its two graphs, which tools/export_segmenter.py writes; the hub has its weights.
"""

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
LABELS = {1: [1], 2: [2, 3]}
"""One place is a click, and two are a box's corners."""

Place = tuple[float, float]
"""x and y, as shares of the width and the height."""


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

    def propose(self, features: dict[str, Floats], places: tuple[Place, ...]) -> list[Candidate]:
        """Three candidate masks, such as a sleeve, a coat and its wearer."""
        points = np.array(places, np.float32) * SIDE - 0.5
        found = self._decoder(**features, points=points, labels=np.array(LABELS[len(places)], "i8"))
        return list(map(Candidate, found["logits"], found["qualities"].tolist()))
