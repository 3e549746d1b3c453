"""Networks to and from self-describing .safetensors files."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from sanet.errors import SanetError, listing, unreadable
from sanet.io import hub
from sanet.io.card import Architecture, Card, CompactArchitecture
from sanet.io.model_files import CARD_KEY, REMEDY, find_model, read_card
from sanet.io.writing import atomic
from sanet.nn.compact import CompactSANet
from sanet.nn.network import SANet

FROZEN_PREFIX = "backbone."


def build_network(
    architecture: Architecture, pretrained: bool = False, backbones: Path | None = None
) -> nn.Module:
    """An untrained network. A frozen backbone is always pretrained."""
    if isinstance(architecture, CompactArchitecture):
        return CompactSANet(architecture, hub.fetch(hub.DINOV2, backbones))
    imagenet = hub.fetch(hub.RESNETS[architecture.backbone], backbones) if pretrained else None
    return SANet(
        architecture.variant, architecture.backbone, architecture.transposed_attention, imagenet
    )


def new_card(name: str, architecture: Architecture) -> Card:
    frozen = hub.DINOV2 if isinstance(architecture, CompactArchitecture) else None
    return Card(
        name=name, architecture=architecture, inputs=architecture.inputs, frozen_backbone=frozen
    )


def own_tensors(network: nn.Module) -> dict[str, Tensor]:
    """The state that a model file holds: all but the frozen backbone."""
    state = network.state_dict()
    return {key: tensor for key, tensor in state.items() if not key.startswith(FROZEN_PREFIX)}


def save_network(network: nn.Module, card: Card, path: str | Path) -> None:
    tensors = {key: tensor.cpu().contiguous() for key, tensor in own_tensors(network).items()}
    with atomic(Path(path)) as unfinished:
        # save_file would make the file readable by its owner alone.
        unfinished.write_bytes(safetensors.torch.save(tensors, {CARD_KEY: card.model_dump_json()}))


def load_network(name: str | Path, backbones: Path | None = None) -> tuple[nn.Module, Card]:
    """The network of a .safetensors file, a run or "default", in evaluation mode."""
    path = find_model(name, ".safetensors")
    if path.suffix != ".safetensors":
        raise SanetError(f"{path}: torch needs the model's .safetensors file; give that one")
    card = read_card(path)
    network = build_network(card.architecture, backbones=backbones)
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
