"""Pretrained backbones: from the Hugging Face hub, or from a folder that the user names."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from sanet.errors import SanetError
from sanet.models.settings import HubFile

FOLDER_VARIABLE = "SANET_BACKBONES"
named_folder: ContextVar[Path | None] = ContextVar("named_folder", default=None)
"""The folder that stands in for the hub, within `use_folder`."""

BACKBONES = {
    "dinov2-small": HubFile(
        repository="timm/vit_small_patch14_dinov2.lvd142m",
        sha256="04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
    "dinov2-base": HubFile(
        repository="timm/vit_base_patch14_dinov2.lvd142m",
        sha256="55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b",
    ),
    "resnet50": HubFile(
        repository="timm/resnet50.tv_in1k",
        sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    "resnet18": HubFile(
        repository="timm/resnet18.tv_in1k",
        sha256="694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
}
SEGMENTER = HubFile(
    repository="facebook/sam2.1-hiera-tiny",
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
_REVISIONS = {
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
    "timm/vit_base_patch14_dinov2.lvd142m": "4685c99dabffe5affac90bd99dbffd25801ae58d",
    "timm/resnet50.tv_in1k": "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
    "timm/resnet18.tv_in1k": "bbd144b3e5565108aad885f145491d11bc6ce807",
}
"""The commits that hold those files, whatever their owners upload later."""


@contextmanager
def use_folder(folder: str | Path | None) -> Iterator[None]:
    """Within this, `fetch` looks in `folder` and never in the hub. None changes nothing."""
    before = named_folder.set(Path(folder) if folder else named_folder.get())
    try:
        yield
    finally:
        named_folder.reset(before)


def fetch(file: HubFile) -> Path:
    """The file on this disk, checked against its checksum. A named folder is never bypassed."""
    named = named_folder.get() or os.environ.get(FOLDER_VARIABLE)
    path = _find_in_folder(file, Path(named).expanduser()) if named else _download(file)
    with path.open("rb") as content:
        if file.sha256 and hashlib.file_digest(content, "sha256").hexdigest() != file.sha256:
            place = _place_in_folder(file, Path(named)) if named else path
            raise SanetError(
                f"{path}: is not the backbone that the model needs (wrong checksum)",
                f"save {_format_address(file)} as {place}",
            )
    return path


def _find_in_folder(file: HubFile, folder: Path) -> Path:
    places = [_place_in_folder(file, folder)]
    if file.sha256:  # only a checksum tells what a bare file is
        places.append(folder / file.filename)
    for path in places:
        if path.is_file():
            return path
    raise SanetError(f"{folder}: holds no backbone", f"save {_format_address(file)} as {places[0]}")


def _place_in_folder(file: HubFile, folder: Path) -> Path:
    return folder / file.repository.rpartition("/")[2] / file.filename


def _download(file: HubFile) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub.constants

    place, revision = (file.repository, file.filename), _REVISIONS.get(file.repository)
    # The hub's own look into its cache first imports a whole HTTP client.
    snapshots = f"models--{file.repository.replace('/', '--')}/snapshots"
    cached = Path(huggingface_hub.constants.HF_HUB_CACHE, snapshots, str(revision), file.filename)
    if cached.is_file():
        return cached
    try:
        return Path(huggingface_hub.hf_hub_download(*place, revision=revision, token=False))
    except Exception as error:
        raise SanetError(
            f"the backbone is not cached and could not be downloaded ({type(error).__name__})",
            f"save {_format_address(file)} in a folder and name that folder with --backbones or "
            f"{FOLDER_VARIABLE}",
        ) from error


def _format_address(file: HubFile) -> str:
    revision = _REVISIONS.get(file.repository, "main")
    return f"https://huggingface.co/{file.repository}/resolve/{revision}/{file.filename}"
