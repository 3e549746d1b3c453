"""Where and how a run executes."""

import os
from dataclasses import dataclass
from pathlib import Path

import torch

from sanet.errors import Remedy, SanetError
from sanet.nn.devices import choose_device
from sanet.training.recipe import Precision, Recipe


@dataclass(frozen=True)
class Machine:
    """Where and how a run executes. Unlike its recipe, this may change when it resumes.

    Parameters
    ----------
    device : str
        "auto", "cpu", "cuda", "cuda:N" or "mps".
    devices : int
        GPUs, or CPU processes, on each node.
    nodes : int
        Machines, which SLURM or torchrun must have started.
    workers : int, optional
        Loader processes for each device; by default none on a CPU, and up to 8 for a GPU.
    checkpoint_seconds : float
        How often to save within an epoch.
    cache : Path, optional
        A folder of cached features that runs may share; by default the run's own.
    backbones : Path, optional
        As for `load`.

    Examples
    --------
    >>> sanet.Machine(devices=4, nodes=2).processes
    8
    """

    device: str = "auto"
    devices: int = 1
    nodes: int = 1
    workers: int | None = None
    checkpoint_seconds: float = 300
    cache: Path | None = None
    backbones: Path | None = None

    @property
    def processes(self) -> int:
        """How many train at once."""
        return self.devices * self.nodes

    @property
    def loaders(self) -> int:
        """`workers`, or its default."""
        if self.workers is not None:
            return self.workers
        on_cpu = choose_device(self.device).type == "cpu"
        return 0 if on_cpu else min(8, (os.cpu_count() or 1) // self.devices)

    def choose_precision(self, recipe: Recipe) -> Precision:
        """The recipe's precision, with "auto" settled for this device."""
        if recipe.precision != "auto":
            return recipe.precision
        kind = choose_device(self.device).type
        if kind == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = kind == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
        return "bf16-mixed" if native else "32-true"

    def require_able(self, recipe: Recipe) -> None:
        """Raise SanetError unless these devices are here, and can share the recipe's batches."""
        shares, kind = self.processes * recipe.accumulate, choose_device(self.device).type
        if recipe.batch_size % shares:
            raise SanetError(
                f"batch_size {recipe.batch_size} does not divide among {shares} shares (devices x "
                "nodes x accumulate)",
                "set it to a multiple",
            )
        present = {"cuda": torch.cuda.device_count(), "mps": 1}.get(kind, self.devices)
        if self.devices > present:
            raise SanetError(
                f"{self.devices} {kind} devices are asked for", f"use the {present} here"
            )
        launched = count_launched()
        if launched not in (1, self.processes) or launched < self.nodes:
            raise SanetError(
                f"{launched} processes were started, for {self.nodes} nodes of {self.devices} "
                "devices",
                "start one for each device, with srun --ntasks-per-node or torchrun",
                Remedy("state their number with", "--devices"),
            )


def count_launched() -> int:
    """How many processes torchrun or srun has started. A batch script itself is only one."""
    if "TORCHELASTIC_RUN_ID" in os.environ:
        return int(os.environ["WORLD_SIZE"])
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))


def is_first_process() -> bool:
    return (
        count_launched() == 1 or int(os.environ.get("RANK", os.environ.get("SLURM_PROCID", 0))) == 0
    )
