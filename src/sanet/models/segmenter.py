"""What thing lies at a point or in a box, by SAM 2.1 (Ravi et al., 2024).

The package holds its two graphs, which tools/export_segmenter.py writes; the hub has its weights.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sanet.io.images import resized
from sanet.io.picture import Floats, Pixels
from sanet.models import hub
from sanet.models.files import SHIPPED, read_metadata
from sanet.models.graph import Graph
from sanet.models.preprocess import normalised

SIDE = 1024
MAP_SIDE = SIDE // 4
ENCODER, DECODER = (SHIPPED / f"segmenter-{part}.onnx" for part in ("encoder", "decoder"))
FEATURES = "fine", "middle", "coarse"
LABELS = {1: [1], 2: [2, 3]}
"""One place is a click, and two are a box's corners."""

Place = tuple[float, float]
"""x and y, as shares of the width and the height."""


class Thing(NamedTuple):
    logits: Floats
    """(MAP_SIDE, MAP_SIDE) over the whole frame."""
    quality: float
    """The IoU that the network expects of it."""


class Segmenter:
    def __init__(self, backbones: Path | None) -> None:
        weights = hub.fetch(hub.SEGMENTER, backbones)
        self._encoder, self._decoder = (
            Graph(path, read_metadata(path), weights) for path in (ENCODER, DECODER)
        )

    def encode(self, image: Pixels) -> dict[str, Floats]:
        return self._encoder(image=normalised(resized(image, (SIDE, SIDE)))[None])

    def things(self, features: dict[str, Floats], places: tuple[Place, ...]) -> list[Thing]:
        """Three readings, such as a sleeve, a coat and its wearer."""
        points = np.array(places, np.float32) * SIDE - 0.5
        found = self._decoder(**features, points=points, labels=np.array(LABELS[len(places)], "i8"))
        return list(map(Thing, found["logits"], found["qualities"].tolist()))
