"""The formats whose headers Pillow reads: JPEG, PNG, HEIC, AVIF and the like."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from sanet.errors import SanetError, blame_file
from sanet.io import samples
from sanet.io.metadata import Metadata
from sanet.io.picture import Picture, Pixels, Raster, from_unit

_PLAIN_PNG = "PNG", "RGB", 1, False

# Pillow's own guard starts lower than our limit, at the size of some phones' photographs.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, samples.MAX_PIXELS)


def open_embedded(content: bytes, label: str) -> Picture:
    """An image file that lies inside another file."""
    with blame_file(label):
        return open_with_pillow(content, label)[0]


def _open(source: Path | bytes, name: object) -> ImageFile.ImageFile:
    try:
        return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
    except UnidentifiedImageError:
        raise SanetError(f"{name}: is not an image", "give a JPEG, PNG or TIFF file") from None
    except Image.DecompressionBombError:
        raise SanetError(f"{name}: is over 200 megapixels", "scale it down") from None


def open_with_pillow(source: Path | bytes, name: object) -> list[Picture]:
    with _open(source, name) as image:
        # A JPEG's or HEIC's further frames are previews and gain maps, not slices.
        count = getattr(image, "n_frames", 1) if image.format in {"GIF", "PNG", "WEBP"} else 1
        samples.require_within_limits(name, image.size, count)
        # PNG's own getexif decodes the whole file in search of late tags.
        metadata = Metadata.of(Image.Image.getexif(image), image.info)
        deep_decoder, size, mode = _find_deep_decoder(image), image.size, image.mode
        plain_png = (image.format, mode, count, image.has_transparency_data) == _PLAIN_PNG
    decoder = deep_decoder or (_decode_plain_png if plain_png else None)
    deep = bool(deep_decoder) or mode.startswith(("I", "F"))
    channels = 1 if Image.getmodebase(mode) == "L" and mode != "P" and count == 1 else 3
    if mode == "CMYK":
        metadata = replace(metadata, profile=None)

    def decode(index: int, at_least: int | None) -> Raster:
        with blame_file(name):
            if decoder:
                return samples.as_raster(decoder(_read_content(source)), name)
            with _open(source, name) as image:
                if not at_least and (whole := _decode_whole_jpeg(image, source)) is not None:
                    return samples.as_raster(whole, name)
                if index:
                    image.seek(index)
                if at_least:
                    image.draft("RGB", (at_least, at_least))
                return samples.as_raster(read_values(image, channels), name)

    frames = []
    for index in range(count):
        label = samples.label_frame(name, index, count)
        frame = Picture(label, size, partial(decode, index), deep, channels, metadata)
        frames.append(samples.turn_upright(frame))
    return frames


def read_values(image: Image.Image, channels: int = 3) -> Pixels:
    """Grey or RGB as `channels` says, then any alpha."""
    if image.mode == "CMYK":
        return samples.from_inks(np.asarray(image), image.info.get("icc_profile"))
    mode = "L" if channels == 1 else "RGB"
    if image.has_transparency_data:
        mode += "A"
    as_stored = image.mode == mode or image.mode.startswith(("I", "F"))
    return np.asarray(image if as_stored else image.convert(mode))


def _read_content(source: Path | bytes) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()


def _decode_whole_jpeg(image: Image.Image, source: Path | bytes) -> Pixels | None:
    """Twice as fast as Pillow; but it would take a file that is cut short, and paint it grey."""
    import imagecodecs

    is_colour_jpeg = (image.format, image.mode) == ("JPEG", "RGB")
    if is_colour_jpeg and (content := _read_content(source)).endswith(b"\xff\xd9"):
        return imagecodecs.jpeg8_decode(content)
    return None


def _decode_plain_png(content: bytes) -> Pixels:
    """Over twice as fast as Pillow."""
    import imagecodecs

    return imagecodecs.spng_decode(content)


def _find_deep_decoder(image: Any) -> Callable[[bytes], Pixels] | None:
    """For the files of which Pillow would keep only 8 bits."""
    match image.format:
        case "PNG" if ";16" in str(image.tile[0].args):
            import imagecodecs

            return imagecodecs.png_decode
        case "PPM" if image.mode == "RGB" and _read_ppm_maximum(image.tile[0].args) > 255:
            return _decode_deep_ppm
        case "HEIF" if image.info["bit_depth"] > 8:
            return _decode_deep_heif
        case "AVIF" if (bits := _read_avif_bits(image.filename)) > 8:
            return partial(_decode_deep_avif, bits)
    return None


def _read_ppm_maximum(arguments: Any) -> int:
    return arguments[-1] if isinstance(arguments, tuple) else 255


def _decode_deep_ppm(content: bytes) -> Pixels:
    import cv2

    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    assert values is not None, "it is cut short"
    return cv2.cvtColor(values, cv2.COLOR_BGR2RGB)


def _decode_deep_heif(content: bytes) -> Pixels:
    import pillow_heif

    return np.array(pillow_heif.open_heif(content, convert_hdr_to_8bit=False))


def _read_avif_bits(path: str) -> int:
    """From the pixel information box, which Pillow does not report."""
    with open(path, "rb") as file:
        _, found, box = file.read(65536).partition(b"pixi")
    return box[5] if found else 8


def _decode_deep_avif(bits: int, content: bytes) -> Pixels:
    import imagecodecs

    return from_unit(imagecodecs.avif_decode(content, index=0) / np.float32(2**bits - 1), np.uint16)
