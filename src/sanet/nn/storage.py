"""Networks to and from self-describing .safetensors files."""

import re
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from sanet.errors import SanetError, blame_file, join_names
from sanet.io.writing import write_bytes
from sanet.models import hub
from sanet.models.card import Card
from sanet.models.files import CARD_KEY, REMEDY, find_model, read_card
from sanet.nn.config import configure
from sanet.nn.registry import GIVE_PLUGIN, list_parts

FROZEN_PREFIX = "backbone."


def list_own_tensors(network: nn.Module) -> dict[str, Tensor]:
    """The state that a model file holds: all but the frozen backbone."""
    state = network.state_dict()
    return {key: tensor for key, tensor in state.items() if not key.startswith(FROZEN_PREFIX)}


def save_network(network: nn.Module, card: Card, path: str | Path) -> None:
    """Write a network and its card as a model file, in place of any file of that name.

    Parameters
    ----------
    network : Module
        As the card's architecture builds it. A frozen backbone is left out.
    card : Card
    path : str or Path
        It should end in .safetensors.

    Examples
    --------
    >>> network, card = sanet.nn.load_network("mine.safetensors")
    >>> sanet.nn.save_network(network, card.model_copy(update={"name": "b"}), "b.safetensors")
    """
    # safetensors' own save_file would make the file readable by its owner alone.
    write_bytes(Path(path), encode_network(network, card))


def encode_network(network: nn.Module, card: Card) -> bytes:
    # Copies, as safetensors refuses tied weights.
    tensors = {
        key: tensor.cpu().clone().contiguous() for key, tensor in list_own_tensors(network).items()
    }
    return safetensors.torch.save(tensors, {CARD_KEY: card.model_dump_json()})


def load_network(name: str | Path, backbones: Path | None = None) -> tuple[nn.Module, Card]:
    """Open a model as a torch module.

    Parameters
    ----------
    name : str or Path
        A shipped model, a .safetensors file or a run.
    backbones : Path, optional
        As for `sanet.load`.

    Returns
    -------
    network : Module
        On the CPU, in evaluation mode.
    card : Card

    Raises
    ------
    SanetError
        If the file is no model, its tensors do not fit, or it needs a plugin that is not loaded.

    Examples
    --------
    >>> network, card = sanet.nn.load_network("mine.safetensors")
    >>> network.training, card.name
    (False, 'mine')
    """
    path = find_torch_model(name)
    card = read_card(path)
    with blame_file(path, REMEDY):
        config = configure(card.architecture)
    if card.plugin and config.plugin_part:
        role, part = config.plugin_part
        if part not in list_parts(role):
            cause = f"{path}: needs the {role} {part}, from a plugin"
            raise SanetError(cause, f"install or import {card.plugin}", GIVE_PLUGIN)
    with hub.use_folder(backbones):
        network = config.build()
    load_tensors(network, read_tensors(path), path)
    return network.eval(), card


def find_torch_model(name: str | Path) -> Path:
    path = find_model(name, ".safetensors")
    if path.suffix != ".safetensors":
        raise SanetError(f"{path}: torch needs the model's .safetensors file", "give that one")
    return path


def read_tensors(path: Path) -> dict[str, Tensor]:
    with blame_file(path, REMEDY):
        return strip_wrappers(safetensors.torch.load_file(path))


def load_tensors(network: nn.Module, tensors: Mapping[str, Tensor], path: Path) -> None:
    """Give the network all of its own tensors, which come from `path`, or none."""
    require_same_tensors(tensors, list_own_tensors(network), path)
    network.load_state_dict(tensors, strict=False)


def strip_wrappers(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Drop what DataParallel and torch.compile put before each key."""

    return {re.sub(r"^((module|_orig_mod)\.)+", "", key): tensor for key, tensor in tensors.items()}


def require_same_tensors(
    found: Mapping[str, Tensor], expected: Mapping[str, Tensor], path: Path
) -> None:
    shared = found.keys() & expected.keys()
    faults = {
        "missing": expected.keys() - shared,
        "surplus": found.keys() - shared,
        "misshapen": {key for key in shared if found[key].shape != expected[key].shape},
        "non-finite": {key for key in shared if not found[key].isfinite().all()},
    }
    said = [f"{fault} {join_names(sorted(keys), 3)}" for fault, keys in faults.items() if keys]
    if said:
        raise SanetError(f"{path}: its tensors do not fit ({'; '.join(said)})", "check the file")
