"""Ground-truth masks and predicted maps, however they were saved."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sanet.io.decoding import open_frames
from sanet.io.images import find_gain
from sanet.io.picture import Floats, Pixels, amplify, to_rgb, to_uint8, to_unit


def read_mask(path: Path) -> NDArray[np.bool_]:
    """(H, W): true on the subject."""
    return read_soft_mask(path) > 128


def read_soft_mask(path: Path) -> Pixels:
    """uint8 (H, W): 255 on the subject, with any grey edge kept."""
    colour = _read_colour(path)
    grey = _to_luminance(colour)
    if grey.max() > 128 and not _is_coloured(colour):
        return grey
    # Labels such as 0/1, or paint such as red, would vanish below the usual threshold.
    value = colour.max(axis=2)
    threshold = 0 if value.max() < 32 else min(int(value.max()) // 2, 100)
    return (value > threshold).astype(np.uint8) * 255


def read_map(path: Path, first_channel: bool = False) -> Pixels:
    """uint8 (H, W): the luminance of a predicted map, or its first channel as MATLAB takes it."""
    colour = _read_colour(path)
    return np.ascontiguousarray(colour[..., 0]) if first_channel else _to_luminance(colour)


def read_depth(path: Path) -> Floats:
    """(H, W) in 0..1: a measured depth or disparity map, with all its bits."""
    return to_unit(open_frames(path)[0].decode(None).values[..., 0])


def _read_colour(path: Path) -> Pixels:
    """uint8 (H, W, 1 or 3)."""
    raster = open_frames(path)[0].decode(None)
    colour = raster.values if raster.values.shape[2] == 1 else to_rgb(raster.values)
    if raster.alpha is not None and _is_drawn_in_alpha(raster.values, raster.alpha):
        colour = raster.alpha[..., None]
    if colour.dtype == np.uint16:
        colour = amplify(colour, find_gain([colour]))
    return to_uint8(colour)


def _is_drawn_in_alpha(values: Pixels, alpha: Pixels) -> bool:
    if alpha.min() == alpha.max():
        return not alpha.any()
    return not np.ptp(values[alpha > 0], axis=0).any()


def _is_coloured(colour: Pixels) -> bool:
    if colour.shape[2] == 1:
        return False
    green = colour[..., 1].astype(np.int16)
    return any(np.abs(colour[..., channel] - green).max() > 64 for channel in (0, 2))


def _to_luminance(colour: Pixels) -> Pixels:
    if colour.shape[2] == 1:
        return colour[..., 0]
    return np.asarray(Image.fromarray(colour).convert("L"))
