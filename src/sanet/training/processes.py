"""Do a run's work on each of its devices, by Lightning Fabric."""

import logging
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins import MixedPrecision, Precision, environments
from lightning.fabric.strategies import DDPStrategy
from torch import nn
from torch.multiprocessing import ProcessRaisedException

from sanet.errors import SanetError
from sanet.nn.devices import choose_device
from sanet.progress import log, show_messages
from sanet.training.machine import Machine, count_launched
from sanet.training.recipe import Recipe

Work = Callable[[Fabric, nn.Module], None]

# On import, as a spawned process announces itself before any of our functions runs.
for _name in ("lightning.fabric", "lightning.pytorch"):
    logging.getLogger(_name).setLevel(logging.WARNING)


def launch(
    work: Work, network: nn.Module, recipe: Recipe, machine: Machine, has_plugin: bool
) -> None:
    """Each process gets a copy of the network. A plugin's may leave parameters unused."""
    device, parallel = choose_device(machine.device), machine.processes > 1
    start_method: Any = "popen" if count_launched() > 1 else "spawn"
    strategy = DDPStrategy(start_method=start_method, find_unused_parameters=has_plugin)
    if parallel and device.type == "cuda":
        network = nn.SyncBatchNorm.convert_sync_batchnorm(network)
    receiver, sender = Pipe(duplex=False)
    with receiver, sender, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        fabric = Fabric(
            accelerator=device.type,
            devices=machine.devices if parallel or device.index is None else [device.index],
            num_nodes=machine.nodes,
            strategy=strategy if parallel else "auto",
            plugins=[_find_cluster(), _make_precision(machine.choose_precision(recipe), device)],
        )
        try:
            fabric.launch(partial(_work_in_process, work, sender, bool(log.handlers)), network)
        except ProcessRaisedException:
            if not receiver.poll():
                raise
            raise receiver.recv() from None


def _work_in_process(
    work: Work, errors: Connection, verbose: bool, fabric: Fabric, network: nn.Module
) -> None:
    """A spawned process has none of our settings, and its own exceptions arrive as text."""
    if verbose and not log.handlers:
        show_messages()
    warnings.filterwarnings("ignore", module="lightning")
    if fabric.device.type == "cuda":
        torch.backends.cudnn.benchmark = True
    try:
        work(fabric, network)
    except (SanetError, OSError) as error:
        errors.send(error)
        raise


class _Autocast(MixedPrecision):
    def convert_input(self, data: Any) -> Any:
        """Fabric would round them all, where autocast leaves that to the layers that bear it."""
        return data


def _make_precision(name: Any, device: torch.device) -> Precision:
    if name == "32-true":
        return Precision()
    return _Autocast("bf16-mixed" if device.type == "cpu" else name, device.type)


def _find_cluster() -> environments.ClusterEnvironment:
    if count_launched() == 1:
        return environments.LightningEnvironment()
    if environments.TorchElasticEnvironment.detect():
        return environments.TorchElasticEnvironment()
    return environments.SLURMEnvironment(auto_requeue=False)
