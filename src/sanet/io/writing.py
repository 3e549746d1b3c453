"""The one writer: no reader meets half a file, and nothing is replaced that we did not write."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sanet.errors import SanetError, listing
from sanet.io import encoding
from sanet.io.decoding import open_frames
from sanet.io.metadata import Metadata
from sanet.io.picture import Pixels, Raster

LOSSLESS = (".png", ".tif", ".tiff")
WRITABLE = (*LOSSLESS, ".jpg", ".jpeg")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(
        f".unfinished-{os.getpid()}-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}{path.suffix}"
    )
    try:
        yield unfinished
        unfinished.replace(path)
    except OSError as error:
        if error.filename not in (None, str(unfinished)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            unfinished.unlink()


@contextmanager
def all_or_none() -> Iterator[Callable[[Path], Path]]:
    """Gives hidden names for a set of files, which all take their places only if all goes well."""
    with ExitStack() as files:
        yield lambda path: files.enter_context(atomic(path))


def write_bytes(path: Path, content: bytes) -> None:
    """Libraries encode into memory: some of their own writers overlook a disk that is full."""
    with atomic(path) as unfinished:
        unfinished.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def write_image(
    path: Path, pixels: Pixels | Raster, kind: str, source: Metadata | None = None
) -> None:
    """Write grey, RGB or a raster, marked as our `kind` of file, with its source's metadata."""
    require_suffix(path, WRITABLE)
    raster = pixels if isinstance(pixels, Raster) else Raster(np.atleast_3d(pixels))
    require_channels_fit(path, raster.values.shape[2])
    encoders = {".png": encoding.png, ".tif": encoding.tiff, ".tiff": encoding.tiff}
    encode = encoders.get(path.suffix.lower(), encoding.jpeg)
    write_bytes(path, encode(raster, replace(source or Metadata(), kind=kind)))


def require_channels_fit(path: Path, channels: int) -> None:
    if channels not in (1, 3) and not path.suffix.lower().startswith(".tif"):
        raise SanetError(f"{path}: cannot hold {channels} channels; write a .tif")


def require_suffix(path: Path, suffixes: Iterable[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise SanetError(f"{path}: the output's name must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise SanetError(f"{path}: is a folder; name a file to write")


def is_our_image(path: Path) -> bool:
    """Editors put their own name in place of ours, so a retouched file is its user's."""
    return bool(open_frames(path)[0].metadata.kind)


def require_replaceable(
    outputs: Iterable[Path],
    overwrite: bool,
    inputs: Iterable[Path] = (),
    is_ours: Callable[[Path], object] = is_our_image,
) -> None:
    """Refuse to replace an input, or without `overwrite` any file but our own."""

    def identity(path: Path) -> tuple[int, int]:
        """Links and case-blind disks hide nothing from this."""
        status = path.stat()
        return status.st_dev, status.st_ino

    def is_foreign(path: Path) -> bool:
        with suppress(SanetError):
            return path.stat().st_size > 0 and not is_ours(path)
        return True

    existing = [path for path in outputs if path.exists()]
    taken = {identity(path) for path in inputs if path.exists()} if existing else set()
    for path in existing:
        if identity(path) in taken:
            raise SanetError(f"{path}: is also an input; choose another output")
        if path.is_dir():
            raise SanetError(f"{path}: is a folder; name a file to write")
    if not overwrite and (foreign := list(filter(is_foreign, existing))):
        raise SanetError(
            f"{listing(foreign, 1)}: exists, and is not marked as written by sanet; "
            "choose another output; or replace it with --overwrite"
        )


def require_outside(outputs: Iterable[Path], folders: Iterable[Path]) -> None:
    """A file written among slices would be read back as one."""
    inputs = {folder.resolve(): folder for folder in set(folders)}
    for output in outputs:
        place = output.resolve()
        for folder in filter(inputs.__contains__, (place, *place.parents)):
            raise SanetError(
                f"{output}: lies in the input folder {inputs[folder]}; write it elsewhere"
            )
