"""The authors' checkpoint to a model file of ours."""

import pickle
import re
from pathlib import Path

import torch
from torch import Tensor

from sanet.errors import SanetError, blame_file
from sanet.io.names import require_file
from sanet.io.writing import require_suffix
from sanet.models.card import Card
from sanet.nn import storage
from sanet.nn.paper.network import PaperConfig
from sanet.results.claims import claim
from sanet.results.outputs import Output

_RENAMES = [
    (r"^image_encoder", "encoder_rgb"),
    (r"^stack_encoder\.resnet", "encoder_fs"),
    (r"^stack_encoder\.collapse\.(\d)", lambda m: f"cpFsL{int(m[1]) + 3}"),
    (r"^image_reducers\.(\d)", lambda m: f"rfb_rgb_{int(m[1]) + 3}"),
    (r"^stack_reducers\.(\d)", lambda m: f"rfb_fs_{int(m[1]) + 3}"),
    (r"^(rfb\w+)\.branches\.", r"\1.branch"),
    (r"^(rfb\w+)\.merge", r"\1.conv_cat"),
    (r"^(rfb\w+)\.shortcut", r"\1.conv_res"),
    (r"^attention\.(\d)", lambda m: f"attention.{int(m[1]) + 1}"),
    (r"^(attention.*)\.image\.", r"\1.L."),
    (r"^(attention.*)\.stack\.", r"\1.R."),
    (r"^attention\.1\.(.)\.refine", r"agg.BC_\g<1>1"),
    (r"^attention\.2\.L\.refine", "agg.BC_M1"),
    (r"^attention\.2\.R\.refine", "agg.BC_M2"),
    (r"^attention\.(\d)\.(.)\.channel_weights", r"agg.AC_\2\1.atten_channel"),
    (r"^attention\.(\d)\.(.)\.merge", r"agg.CA_\1.conca\2"),
    (r"^attention\.(\d)\.co_attention\.(.)\.gate", r"agg.CA_\1.gate\2.0"),
    (r"^attention\.(\d)\.co_attention\.(.)\.merge", r"agg.CA_\1.conca\2_out"),
    (r"^fusion\.image_attention\.channel_weights", "agg.CARefine"),
    (r"^fusion\.image_attention\.place_weights", "agg.SARefine.conv1"),
    (r"^fusion\.sides\.(\d)", lambda m: f"agg.out_conv_{'LR'[int(m[1])]}"),
    (r"^fusion\.output", "agg.out_conv"),
    (r"^fusion\.stages\.(\d)\.0", lambda m: f"agg.agant{int(m[1]) + 1}"),
    (r"^fusion\.stages\.(\d)\.(\d)", lambda m: f"agg.deconv{int(m[1]) + 1}.{int(m[2]) - 1}"),
    (r"\.first\.(\d)", lambda m: (".conv1", ".bn1")[int(m[1])]),
    (r"\.second\.(\d)", lambda m: (".conv2", ".bn2")[int(m[1])]),
    (r"\.shortcut", ".upsample"),
    (r"(atten_channel|CARefine)\.(\d)", lambda m: f"{m[1]}.fc{int(m[2]) // 2 + 1}"),
    (r"^((?:rfb|agg\.BC).*)\.(\d)(\.\w+)$", lambda m: f"{m[1]}.{('conv', 'bn')[int(m[2])]}{m[3]}"),
]
"""From our keys to the authors', applied in order."""


def convert(checkpoint: str | Path, output: str | Path, overwrite: bool = False) -> Card:
    """Turn the authors' checkpoint into a model file.

    Parameters
    ----------
    checkpoint : str or Path
        Their SANet_final.pth.
    output : str or Path
        The .safetensors file.
    overwrite : bool
        Whether a file may be replaced even if it is not our unchanged result.

    Returns
    -------
    Card

    Raises
    ------
    SanetError
        If the checkpoint holds more than tensors, or other ones; or if a file is in the way.

    Examples
    --------
    >>> sanet.convert("SANet_final.pth", "sanet.safetensors").name
    'SA-Net'
    """
    checkpoint, result = Path(checkpoint), Output(Path(output), "model")
    require_suffix(result.path, [".safetensors"])
    files = claim([result], overwrite, [checkpoint])
    theirs = storage.strip_wrappers(_read(checkpoint))
    config, notes = PaperConfig(), f"Converted from {checkpoint.name}; its makers' terms apply."
    network, card = config.build(), config.make_card("SA-Net").model_copy(update={"notes": notes})
    ours = network.state_dict()
    expected = {_to_authors_key(key): tensor for key, tensor in ours.items()}
    storage.require_same_tensors(theirs, expected, checkpoint)
    network.load_state_dict({key: theirs[_to_authors_key(key)] for key in ours})
    with files:
        files.write(result, storage.encode_network(network, card))
    return card


def _read(path: Path) -> dict[str, Tensor]:
    require_file(path)
    with blame_file(path):
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise SanetError(
                f"{path}: is no plain file of tensors, so it was not opened",
                "give a checkpoint saved as model.state_dict()",
            ) from None
    if not isinstance(content, dict) or not all(map(torch.is_tensor, content.values())):
        raise SanetError(f"{path}: holds more than tensors", "save model.state_dict() alone")
    return content


def _to_authors_key(key: str) -> str:
    for pattern, replacement in _RENAMES:
        key = re.sub(pattern, replacement, key)  # type: ignore[call-overload]
    return key
