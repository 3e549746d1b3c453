"""Model files: safetensors or ONNX, each with its card in its metadata."""

import json
from pathlib import Path

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from safetensors import safe_open

from sanet.errors import SanetError, blame_file, require_known_format
from sanet.io.names import require_file
from sanet.models.card import CARD_FORMAT, Card
from sanet.models.migrations import upgrade_card

CARD_KEY = "sanet.card"
BORROWED_KEY = "sanet.borrowed"
"""In ONNX: a JSON map from initializers that the file leaves out to the backbone's tensors."""
SHIPPED = Path(__file__).parent
SHIPPED_NAMES = "default", "large"
_ONNX_METADATA = 14
"""ModelProto.metadata_props, whose entries have the key in field 1 and the value in field 2."""
REMEDY = "give a model file that sanet train, convert or export wrote"


def find_model(name: str | Path, suffix: str) -> Path:
    """A file, a run's result, or the shipped model of that name in the format `suffix`."""
    path = Path(name)
    is_run = (path / "model.safetensors").is_file()
    if name == "large" and is_run:
        raise SanetError(
            "large: is a shipped model, and a run in this folder",
            "write ./large for the run",
            "rename the run",
        )
    if name in SHIPPED_NAMES:
        return SHIPPED / f"{name}{suffix}"
    if is_run:
        return path / "model.safetensors"
    if not path.exists():
        raise SanetError(
            f"{path}: no such model", "give 'default', 'large' or the path of a model file"
        )
    if path.suffix in (".pth", ".pt"):
        raise SanetError(f"{path}: is a torch checkpoint", "run sanet convert on it first")
    if path.suffix not in (".onnx", ".safetensors"):
        raise SanetError(f"{path}: is neither .onnx nor .safetensors", REMEDY)
    require_file(path)
    return path


def read_card(path: Path) -> Card:
    return parse_card(read_metadata(path), path)


def parse_card(metadata: dict[str, str], path: Path) -> Card:
    if CARD_KEY not in metadata:
        raise SanetError(f"{path}: holds no sanet model card", REMEDY)
    with blame_file(path, REMEDY):
        fields = json.loads(metadata[CARD_KEY])
        require_known_format(path, fields["format"], CARD_FORMAT)
        return Card.model_validate(upgrade_card(fields))


def read_metadata(path: Path) -> dict[str, str]:
    with blame_file(path, REMEDY):
        if path.suffix == ".onnx":
            entries = _read_fields(path.read_bytes(), _ONNX_METADATA)
            return {
                _read_fields(each, 1)[0].decode(): _read_fields(each, 2)[0].decode()
                for each in entries
            }
        with safe_open(path, "np") as file:
            return file.metadata() or {}


def _read_fields(message: bytes, number: int) -> list[bytes]:
    """A protobuf message's fields by number. Importing onnx would take longer than a prediction."""
    fields = UnknownFieldSet(Empty.FromString(message))
    return [field.data for field in fields if field.field_number == number]
