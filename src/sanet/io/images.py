"""Single images, one scale of brightness for a stack, and resizing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from sanet.errors import SanetError
from sanet.io.decoding import open_frames
from sanet.io.picture import Picture, Pixels, Raster, Size, to_uint8

_TOPS = 255, 1023, 4095, 16383


def open_image(path: Path) -> Picture:
    frames = open_frames(path)
    if len(frames) > 1:
        raise SanetError(f"{path}: holds {len(frames)} frames where one image is needed")
    return share_gain(frames)[0]


def share_gain(frames: Sequence[Picture]) -> list[Picture]:
    """Frames as stored, with one gain for them all."""
    gain = cache(lambda: find_gain(frame.decode(1).values for frame in frames if frame.deep))
    return [replace(frame, decode=partial(_drop_empty_alpha, frame), gain=gain) for frame in frames]


def _drop_empty_alpha(frame: Picture, at_least: int | None) -> Raster:
    """Some programs write an alpha of zero for none."""
    raster = frame.decode(at_least)
    return raster if raster.alpha is None or raster.alpha.any() else Raster(raster.values)


def find_gain(frames: Iterable[Pixels]) -> float:
    """What lifts uint16 frames that hold 8-, 10-, 12- or 14-bit counts to the whole range."""
    peak, widened_bytes = 0, True
    for pixels in frames:
        peak = max(peak, int(pixels.max()))
        if peak > _TOPS[-1]:
            return 1
        widened_bytes = widened_bytes and not (pixels % 257).any()
    return 1 if widened_bytes else 65535 / min(top for top in _TOPS if top >= peak)


def resize(pixels: Pixels, size: Size) -> Pixels:
    """uint8 at `size`, by Pillow's antialiased bilinear filter."""
    return np.asarray(Image.fromarray(to_uint8(pixels)).resize(size, Image.Resampling.BILINEAR))


def resize_by_area(values: Pixels, size: Size) -> Pixels:
    """Any type and any number of channels at `size`, by area."""
    if values.shape[1::-1] == size:
        return values
    resize = partial(cv2.resize, dsize=size, interpolation=cv2.INTER_AREA)
    return apply_in_fours(resize, values)


def apply_in_fours(change: Callable[[Pixels], Pixels], values: Pixels) -> Pixels:
    """Applies what OpenCV can do to no more than four channels at once."""
    if values.ndim == 2:
        return change(values)
    parts = [np.atleast_3d(change(values[..., n : n + 4])) for n in range(0, values.shape[2], 4)]
    return parts[0] if len(parts) == 1 else np.dstack(parts)


def fit_size(size: Size, longest: int) -> Size:
    """The same shape, with no side over `longest`."""
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def make_thumbnail(picture: Picture, size: Size) -> Pixels:
    """uint8 at `size`, decoding no more than that takes."""
    return resize(picture.read(at_least=min(size)), size)
