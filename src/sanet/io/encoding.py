"""Pixels and their metadata to the bytes of a PNG, JPEG or TIFF file."""

import io
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import Base

from sanet.errors import SanetError
from sanet.io.images import find_gain
from sanet.io.marks import MARK
from sanet.io.metadata import Metadata
from sanet.io.picture import Pixels, Raster, to_uint8

LOSSLESS = (".png", ".tif", ".tiff")
WRITABLE = (*LOSSLESS, ".jpg", ".jpeg")

_INCH = {"um": 25400, "micron": 25400, "µm": 25400, r"\u00B5m": 25400, "mm": 25.4, "cm": 2.54}
"""In a microscope's units."""
_PNG_HEADER = 33


def encode_image(
    path: Path, pixels: Pixels | Raster, kind: str, metadata: Metadata | None = None
) -> bytes:
    """Grey, RGB or a raster in the format of `path`, marked as our `kind` of picture."""
    raster = pixels if isinstance(pixels, Raster) else Raster(np.atleast_3d(pixels))
    require_channels_fit(path, raster.values.shape[2])
    encoders = {
        ".png": encode_png,
        ".tif": encode_tiff,
        ".tiff": encode_tiff,
        ".jpg": encode_jpeg,
        ".jpeg": encode_jpeg,
    }
    return encoders[path.suffix.lower()](raster, metadata or Metadata(), f"{MARK} {kind}")


def require_channels_fit(path: Path, channels: int) -> None:
    if channels not in (1, 3) and not path.suffix.lower().startswith(".tif"):
        raise SanetError(f"{path}: cannot hold {channels} channels", "write a .tif")


def encode_png(raster: Raster, metadata: Metadata, software: str) -> bytes:
    """Pillow writes no 16-bit colour, and libpng's wrapper no metadata."""
    import imagecodecs

    chunks = {b"tEXt": b"Software\0" + software.encode()}
    if profile := metadata.profile_for(raster.values.shape[2]):
        chunks[b"iCCP"] = b"ICC\0\0" + zlib.compress(profile)
    if metadata.tags:
        chunks[b"eXIf"] = _build_exif(metadata, software).tobytes().removeprefix(b"Exif\0\0")
    if dpi := _choose_dpi(metadata, most=1e8):
        chunks[b"pHYs"] = struct.pack(">IIB", *(round(each / 0.0254) for each in dpi), 1)
    # In a photograph, a search for repeats takes three times as long and finds nothing.
    quick = {"strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.PAETH}
    content, file = imagecodecs.png_encode(_interleave(raster), level=1, **quick), io.BytesIO()
    file.write(content[:_PNG_HEADER])
    for name, data in chunks.items():
        PngImagePlugin.putchunk(file, name, data)
    file.write(content[_PNG_HEADER:])
    return file.getvalue()


def encode_jpeg(raster: Raster, metadata: Metadata, software: str) -> bytes:
    """JPEG holds neither counts nor alpha, so it gets the picture as it is shown."""
    deep = raster.values.dtype == np.uint16
    pixels = to_uint8(raster.show(find_gain([raster.values]) if deep else 1))
    image = Image.fromarray(pixels[..., 0] if raster.values.shape[2] == 1 else pixels)
    image.save(
        file := io.BytesIO(),
        "JPEG",
        quality=95,
        subsampling=0,
        exif=_build_exif(metadata, software),
        icc_profile=metadata.profile_for(raster.values.shape[2]),
        dpi=_choose_dpi(metadata, most=65535) or (0, 0),
    )
    return file.getvalue()


def encode_tiff(raster: Raster, metadata: Metadata, software: str) -> bytes:
    """With a scale, or with channels that are not colours, it is ImageJ's kind of TIFF."""
    import tifffile

    values, channels, scale = _interleave(raster), raster.values.shape[2], metadata.scale
    tables = {
        tag: value
        for tag, value in _keep_writable(metadata.tags).items()
        if isinstance(value, dict)
    }
    texts = {tag: value for tag, value in metadata.tags.items() if isinstance(value, str)}
    options: dict[str, Any] = {"photometric": "rgb" if channels == 3 else "minisblack"}
    if channels not in (1, 3) or (scale and raster.alpha is None):
        texts.pop(Base.ImageDescription, None)
        values = raster.values
        if not (channels == 3 and values.dtype == np.uint8):
            values, options = np.moveaxis(values, -1, 0), {"photometric": "minisblack"}
        notes = {"axes": "YXS" if options["photometric"] == "rgb" else "CYX", "mode": "composite"}
        if scale:
            notes["unit"], options["resolution"] = scale.unit.replace("µ", "u"), scale[:2]
        options |= {"imagej": True, "metadata": notes}
    else:
        options |= {"metadata": None, "extrasamples": None if raster.alpha is None else [2]}
        if description := texts.pop(Base.ImageDescription, None):
            options["description"] = _to_latin(description)
        if dpi := _choose_dpi(metadata, most=1e8):
            options |= {"resolution": dpi, "resolutionunit": "INCH"}
    tifffile.imwrite(
        file := io.BytesIO(),
        values,
        byteorder="<",
        compression="zlib",
        compressionargs={"level": 3},
        predictor=values.dtype.kind == "u",
        software=software,
        iccprofile=metadata.profile_for(raster.values.shape[2]),
        extratags=[
            *((tag, "s", 0, _to_latin(text), True) for tag, text in texts.items()),
            *((tag + 1, "I", 1, 0, True) for tag in tables),
        ],
        **options,
    )
    _append_tables(file, tables)
    return file.getvalue()


def _append_tables(file: io.BytesIO, tables: dict[int, Any]) -> None:
    """tifffile writes no EXIF or GPS table, so the next tag number has kept each one's place."""
    import tifffile

    file.seek(0)
    tags = tifffile.TiffFile(file).pages.first.tags
    for tag, table in tables.items():
        directory = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"II", group=tag)
        directory.update(table)
        file.write(bytes(file.seek(0, io.SEEK_END) % 2))
        offset = file.tell()
        file.write(directory.tobytes(offset))
        file.seek(tags[tag + 1].offset)
        file.write(struct.pack("<HHII", tag, 4, 1, offset))


def _interleave(raster: Raster) -> Pixels:
    values = raster.values if raster.alpha is None else np.dstack([raster.values, raster.alpha])
    return np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values)


def _build_exif(metadata: Metadata, software: str) -> Image.Exif:
    exif = Image.Exif()
    exif.update(_keep_writable(metadata.tags) | {Base.Software: software})
    return exif


def _keep_writable(tags: Mapping[int, Any], group: int | None = None) -> dict[int, Any]:
    """Cameras give some tags a type that the standard does not, and that Pillow cannot write."""
    kept: dict[int, Any] = {}
    for tag, value in tags.items():
        if isinstance(value, dict):
            kept[tag] = _keep_writable(value, tag)
            continue
        with suppress(struct.error, TypeError, ValueError, AttributeError):
            trial = TiffImagePlugin.ImageFileDirectory_v2(group=group)
            if isinstance(value, str) and not value.isascii():
                value = _to_latin(value)
            trial[tag] = value
            trial.tobytes()
            kept[tag] = value
    return kept


def _to_latin(text: str) -> bytes:
    """Pillow reads a tag's bytes as Latin-1, but would write "©" as "?"."""
    return text.encode("latin-1", "replace")


def _choose_dpi(metadata: Metadata, most: float) -> tuple[float, float] | None:
    dpi, scale = metadata.dpi, metadata.scale
    if scale and scale.unit in _INCH:
        dpi = scale.across * _INCH[scale.unit], scale.down * _INCH[scale.unit]
    return dpi if dpi and max(dpi) <= most else None
