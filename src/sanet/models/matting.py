"""The matting network that ships with the package, which tools/export_matte.py writes."""

from functools import cache

import numpy as np

from sanet.io.picture import Floats, Pixels, to_unit
from sanet.models.files import SHIPPED
from sanet.models.graph import Graph
from sanet.optics.maps import sigmoid

GRAPH = SHIPPED / "matte.onnx"
INPUTS = {"image": 3, "prior": 1, "hints": 2}
"""Their channels, as `MatteNetwork.forward` describes them."""
MULTIPLE = 16


def refine_matte(
    image: Pixels, prior: Floats, is_own: bool, stroke: Floats | None = None
) -> Floats:
    """The opacity (h, w) in 0..1, from an RGB image of any size and a rougher opacity.

    `is_own` says that the `prior` comes from this network, and is no saliency map. A `stroke`
    (h, w) is 1 over a part that is lost, and 0 elsewhere.
    """
    height, width = prior.shape
    hints = np.full_like(prior, is_own), np.zeros_like(prior) if stroke is None else stroke
    inputs = {"image": to_unit(image), "prior": prior[..., None], "hints": np.dstack(hints)}
    rows, columns = (max(2 * MULTIPLE - side, -side % MULTIPLE) for side in (height, width))
    for name, values in inputs.items():
        planes = np.moveaxis(values, -1, 0)
        inputs[name] = np.pad(planes, ((0, 0), (0, rows), (0, columns)), "symmetric")[None]
    return sigmoid(_load_graph()(**inputs)["logits"][0, 0, :height, :width])


def reopen(prior: Floats, stroke: Floats) -> Floats:
    """The prior (h, w) with nothing decided under a stroke."""
    return prior + stroke * (0.5 - prior)


@cache
def _load_graph() -> Graph:
    return Graph(GRAPH, {}, None, threads=1)  # tiles share the cores better than layers do
