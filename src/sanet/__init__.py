"""Find the main subject in a light field: an image and a focal stack in, a saliency map out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sanet import nn as nn
    from sanet.ablation.ladder import ablate as ablate
    from sanet.datasets import Dataset as Dataset
    from sanet.datasets import Folders as Folders
    from sanet.datasets import open_dataset as open_dataset
    from sanet.datasets.check import check as check
    from sanet.errors import SanetError as SanetError
    from sanet.evaluation.evaluate import evaluate as evaluate
    from sanet.evaluation.evaluate import evaluate_maps as evaluate_maps
    from sanet.evaluation.report import report as report
    from sanet.evaluation.score_file import ScoreFile as ScoreFile
    from sanet.inference.capture import fuse_scene as fuse_scene
    from sanet.inference.convert import convert as convert
    from sanet.inference.export import export as export
    from sanet.inference.prediction import Prediction as Prediction
    from sanet.inference.predictor import Model as Model
    from sanet.inference.predictor import load as load
    from sanet.inference.scenes import open_scene as open_scene
    from sanet.metrics import score_map as score_map
    from sanet.optics.refocus import refocus as refocus
    from sanet.simulation import simulate as simulate
    from sanet.training.recipe import load_recipe as load_recipe
    from sanet.training.train import Machine as Machine
    from sanet.training.train import train as train

__version__ = "0.2.0"

_HOMES = {
    "ablation.ladder": ("ablate",),
    "datasets": ("Dataset", "Folders", "open_dataset"),
    "datasets.check": ("check",),
    "errors": ("SanetError",),
    "evaluation.evaluate": ("evaluate", "evaluate_maps"),
    "evaluation.report": ("report",),
    "evaluation.score_file": ("ScoreFile",),
    "inference.capture": ("fuse_scene",),
    "inference.convert": ("convert",),
    "inference.export": ("export",),
    "inference.prediction": ("Prediction",),
    "inference.predictor": ("Model", "load"),
    "inference.scenes": ("open_scene",),
    "metrics": ("score_map",),
    "optics.refocus": ("refocus",),
    "simulation": ("simulate",),
    "training.recipe": ("load_recipe",),
    "training.train": ("Machine", "train"),
}


def __getattr__(name: str) -> Any:
    """Import on first use: the base install has no torch, and `--help` should not wait."""
    if name == "nn":
        return import_module("sanet.nn")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"sanet.{module}"), name)
    raise AttributeError(f"module 'sanet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["nn", *(name for names in _HOMES.values() for name in names)]
