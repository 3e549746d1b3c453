"""Write the package's matte.onnx from a run of the matte recipe: export_matte.py RUN"""

import sys

import numpy as np
import torch

from sanet.io.writing import write_atomically
from sanet.models.graph import Graph
from sanet.models.matting import GRAPH, INPUTS, MULTIPLE
from sanet.nn import load_network
from sanet.nn.quantisation import halve
from sanet.nn.tracing import trace


def main(run: str) -> None:
    network, _ = load_network(run)
    network.half().float()  # so that the file can hold its weights in 16 bits
    inputs = {name: torch.rand(1, channels, 96, 128) for name, channels in INPUTS.items()}
    height, width = (MULTIPLE * torch.export.Dim(name, min=2) for name in ("rows", "columns"))
    graph = trace(network, inputs, ["logits"], [{2: height, 3: width}] * len(inputs))
    halve(graph)

    other = {name: torch.rand(1, channels, 160, 48) for name, channels in INPUTS.items()}
    with write_atomically(GRAPH) as unfinished, torch.no_grad():
        unfinished.write_bytes(graph.SerializeToString())
        found = Graph(unfinished, {}, None)(**{name: each.numpy() for name, each in other.items()})
        np.testing.assert_allclose(found["logits"], network(**other), atol=0.01)


if __name__ == "__main__":
    main(*sys.argv[1:])
