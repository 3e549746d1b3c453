"""All that a run needs to go on from where it was."""

import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from sanet.errors import blame_file
from sanet.io.writing import write_bytes

RUN_FORMAT = 4
NAMED_STATES_SINCE = 4
"""Checkpoints of earlier formats number their optimiser's states, and do not name them."""


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0
    """Optimiser steps done in this epoch."""
    loss_sum: float = 0
    history: list[dict[str, float]] = field(default_factory=list)
    """One row of log.csv for each finished epoch."""
    start: dict[str, float] = field(default_factory=dict)
    """The validation scores of the model that the run started from."""


@dataclass
class Checkpoint:
    progress: Progress = field(default_factory=Progress)
    network: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Any] = field(default_factory=dict)
    """Each trained parameter's state, by its name."""
    precision: dict[str, Any] = field(default_factory=dict)
    """The state of float16's gradient scaler."""
    format: int = RUN_FORMAT

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """An empty one if there is no file."""
        if not path.exists():
            return cls()
        with blame_file(path, "delete it to start the run afresh"):
            fields = torch.load(path, map_location="cpu", weights_only=True)
            return cls(**fields | {"progress": Progress(**fields["progress"])})

    @property
    def is_empty(self) -> bool:
        return not self.network

    def write(self, path: Path) -> None:
        content = io.BytesIO()
        torch.save(vars(self) | {"progress": asdict(self.progress)}, content)
        write_bytes(path, content.getvalue())

    def restore_optimiser(self, optimiser: Optimizer, network: nn.Module) -> None:
        trained = _name_parameters(optimiser, network)
        by_name = (
            self.optimiser if self.format >= NAMED_STATES_SINCE else self._name_states(trained)
        )
        states = {index: by_name[name] for index, name in enumerate(trained) if name in by_name}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": states})

    def _name_states(self, trained: Mapping[str, Tensor]) -> dict[str, Any]:
        """The numbers count the matrices and then the vectors, in the stored network's order."""
        stored = [name for name in self.network if name in trained]
        names = sorted(stored, key=lambda name: trained[name].ndim <= 1)
        return {names[index]: state for index, state in self.optimiser["state"].items()}


def list_states(optimiser: Optimizer, network: nn.Module) -> dict[str, Any]:
    """As a checkpoint holds them."""
    trained = _name_parameters(optimiser, network)
    return {
        name: optimiser.state[each] for name, each in trained.items() if each in optimiser.state
    }


def _name_parameters(optimiser: Optimizer, network: nn.Module) -> dict[str, Tensor]:
    """In the optimiser's order."""
    names = {parameter: name for name, parameter in network.named_parameters()}
    return {names[each]: each for group in optimiser.param_groups for each in group["params"]}
