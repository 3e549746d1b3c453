"""What a model costs on this computer."""

import statistics
import time
from pkgutil import resolve_name

from sanet.capture.capture import Capture
from sanet.capture.sample import sample_scene
from sanet.inference.model import Model
from sanet.inference.session import prepared
from sanet.models.settings import Cost

LEAST_RUNS, LEAST_SECONDS = 3, 2


def measure(model: Model) -> Cost:
    """The speed is the network's alone, on one scene at a time: a median, after a warm-up."""
    card, arrays = model.card, prepared(Capture(sample_scene()), model.card.inputs)
    cost = card.cost
    if not cost:  # only exported files state it, as counting takes torch
        network = getattr(model.engine, "network", None) or card.architecture.build()
        cost = resolve_name("sanet.nn.cost:counted")(network, card.inputs)
    times: list[float] = []
    while len(times) <= LEAST_RUNS or sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        model.engine(*arrays)
        times.append(time.perf_counter() - start)
    return cost.model_copy(update={"scenes_a_second": 1 / statistics.median(times[1:])})
