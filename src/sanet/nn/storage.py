"""Networks to and from self-describing .safetensors files."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from sanet.errors import SanetError, listing, unreadable
from sanet.io.writing import write_bytes
from sanet.models import plugins
from sanet.models.card import Card
from sanet.models.files import CARD_KEY, REMEDY, find_model, read_card

FROZEN_PREFIX = "backbone."


def own_tensors(network: nn.Module) -> dict[str, Tensor]:
    """The state that a model file holds: all but the frozen backbone."""
    state = network.state_dict()
    return {key: tensor for key, tensor in state.items() if not key.startswith(FROZEN_PREFIX)}


def save_network(network: nn.Module, card: Card, path: str | Path) -> None:
    # safetensors' own save_file would make the file readable by its owner alone.
    write_bytes(Path(path), encode_network(network, card))


def encode_network(network: nn.Module, card: Card) -> bytes:
    # Copies, as safetensors refuses tied weights.
    tensors = {
        key: tensor.cpu().clone().contiguous() for key, tensor in own_tensors(network).items()
    }
    return safetensors.torch.save(tensors, {CARD_KEY: card.model_dump_json()})


def load_network(name: str | Path, backbones: Path | None = None) -> tuple[nn.Module, Card]:
    """The network of a .safetensors file, a run or a shipped model, in evaluation mode."""
    path = find_model(name, ".safetensors")
    if path.suffix != ".safetensors":
        raise SanetError(f"{path}: torch needs the model's .safetensors file; give that one")
    card = read_card(path)
    role, part = card.architecture.part
    if card.plugin and not plugins.registered(role, part):
        raise SanetError(
            f"{path}: needs the {role} {part}, from a plugin; {plugins.remedy(card.plugin)}"
        )
    network = card.architecture.build(backbones=backbones)
    with unreadable(path, REMEDY):
        tensors = without_wrappers(safetensors.torch.load_file(path))
    require_same_tensors(tensors, own_tensors(network), path)
    network.load_state_dict(network.state_dict() | tensors)
    return network.eval(), card


def without_wrappers(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Drop what DataParallel and torch.compile put before each key."""

    def bare(key: str) -> str:
        first, _, rest = key.partition(".")
        return bare(rest) if first in ("module", "_orig_mod") else key

    return {bare(key): tensor for key, tensor in tensors.items()}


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
    said = [f"{fault} {listing(sorted(keys), 3)}" for fault, keys in faults.items() if keys]
    if said:
        raise SanetError(f"{path}: its tensors do not fit ({'; '.join(said)}); check the file")
