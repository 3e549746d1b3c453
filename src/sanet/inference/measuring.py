"""What a model costs on this computer."""

import statistics
import time

from sanet.capture.capture import Capture
from sanet.capture.sample import render_sample
from sanet.inference.model import Model
from sanet.models import hub
from sanet.models.settings import Cost

LEAST_RUNS, LEAST_SECONDS = 3, 2


def measure(model: Model) -> Cost:
    """Count a model's parameters and arithmetic, and time it on this computer.

    Parameters
    ----------
    model : Model

    Returns
    -------
    Cost
        The speed is the network's alone, on one scene at a time: a median, after a warm-up.

    Examples
    --------
    >>> round(sanet.measure(sanet.load()).parameters / 1e6)
    24
    """
    arrays = model.prepare(Capture(render_sample()))
    cost = model.card.cost or _count_cost(model)
    times: list[float] = []
    while len(times) <= LEAST_RUNS or sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        model.engine(*arrays)
        times.append(time.perf_counter() - start)
    return cost.model_copy(update={"scenes_a_second": 1 / statistics.median(times[1:])})


def _count_cost(model: Model) -> Cost:
    """Counting takes torch, which is why an exported file states its cost on its card."""
    from sanet.nn.config import configure
    from sanet.nn.cost import count_cost

    with hub.use_folder(model.backbones):
        return count_cost(configure(model.card.architecture).build(), model.card.inputs)
