"""The matting network that ships with the package, which tools/export_matte.py writes."""

from functools import cache

import numpy as np

from sanet.io.picture import Floats, Pixels, to_unit
from sanet.models.files import SHIPPED
from sanet.models.graph import Graph
from sanet.optics.maps import sigmoid

GRAPH = SHIPPED / "matte.onnx"
INPUTS = {"image": 3, "focused": 3, "prior": 1, "hints": 3}
"""Their channels, as `MatteNetwork.forward` describes them."""
MULTIPLE = 16


def refine_matte(image: Pixels, prior: Floats, is_own: bool) -> Floats:
    """The opacity (h, w) in 0..1, from an RGB image of any size and a rougher opacity.

    `is_own` says that the `prior` comes from this network, and is no saliency map. The network is
    told of no stack: what it learnt from simulated ones puts holes in real subjects.
    """
    height, width = prior.shape
    hints = np.array([0, is_own, 0], np.float32)
    inputs = {
        "image": to_unit(image),
        "focused": to_unit(image),
        "prior": prior[..., None],
        "hints": np.broadcast_to(hints, image.shape),
    }
    rows, columns = (max(2 * MULTIPLE - side, -side % MULTIPLE) for side in (height, width))
    for name, values in inputs.items():
        planes = np.moveaxis(values, -1, 0)
        inputs[name] = np.pad(planes, ((0, 0), (0, rows), (0, columns)), "symmetric")[None]
    return sigmoid(_load_graph()(**inputs)["logits"][0, 0, :height, :width])


@cache
def _load_graph() -> Graph:
    return Graph(GRAPH, {}, None, threads=1)  # tiles share the cores better than layers do
