"""Samples as decoders give them, to upright rasters of 8 or 16 bits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from sanet.errors import SanetError
from sanet.io.picture import Picture, Pixels, Raster, Size, from_unit, to_unit

MAX_PIXELS = 200_000_000
MAX_SLICES = 1000

_UPRIGHT: dict[int, Callable[[Pixels], Pixels]] = {
    2: np.fliplr,
    3: partial(np.rot90, k=2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: partial(np.rot90, k=-1),
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: np.rot90,
}


def require_within_limits(name: object, size: Size = (1, 1), slices: int = 1) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise SanetError(f"{name}: {size[0]} x {size[1]} is over 200 megapixels", "scale it down")
    if slices > MAX_SLICES:
        raise SanetError(f"{name}: {slices:,} slices are over the limit of 1,000", "keep fewer")


def as_counts(values: Pixels, name: object) -> Pixels:
    """Samples of any type to uint8 or uint16 (H, W, C)."""
    if values.dtype.kind in "fb":
        if not np.isfinite(values).all() or values.min() < -0.25 or values.max() > 1.5:
            raise SanetError(f"{name}: float pixels must lie in 0..1", "rescale them")
        values = from_unit(values.astype(np.float32), np.uint16)
    elif values.dtype not in (np.uint8, np.uint16):
        if values.min() < 0 or values.max() > 65535:
            raise SanetError(f"{name}: integer pixels must lie in 0..65535", "rescale them")
        values = values.astype(np.uint16)
    return np.atleast_3d(values)


def as_raster(values: Pixels, name: object) -> Raster:
    """Grey or RGB samples, of which a second or a fourth is straight alpha."""
    values = as_counts(values, name)
    if values.shape[2] in (2, 4):
        return attach_alpha(values[..., :-1], values[..., -1])
    return Raster(values)


def attach_alpha(values: Pixels, alpha: Pixels) -> Raster:
    opaque = alpha.min() == np.iinfo(alpha.dtype).max
    return Raster(np.ascontiguousarray(values), None if opaque else np.ascontiguousarray(alpha))


def from_inks(inks: Pixels, profile: bytes | None) -> Pixels:
    """CMYK (H, W, 4) to sRGB, through its profile if it has one."""
    if profile and profile[16:20] == b"CMYK":
        import imagecodecs

        inks, srgb = np.ascontiguousarray(inks), imagecodecs.cms_profile("srgb")
        return imagecodecs.cms_transform(
            inks, profile, srgb, colorspace="cmyk", outcolorspace="rgb"
        )
    paper = 1 - to_unit(inks)
    return from_unit(paper[..., :3] * paper[..., 3:], inks.dtype)


def turn_upright(picture: Picture) -> Picture:
    """A picture as stored, turned as its metadata says."""
    return _turn(picture, picture.metadata.orientation)


def reorient(picture: Picture, orientation: int) -> Picture:
    """An upright picture, as it would be had its file stated another orientation."""
    applied = picture.metadata.orientation
    if applied == orientation:
        return picture
    stored = _turn(picture, {6: 8, 8: 6}.get(applied, applied))
    return turn_upright(replace(stored, metadata=replace(stored.metadata, orientation=orientation)))


def label_frame(name: object, index: int, count: int) -> str:
    return str(name) if count == 1 else f"{name}[{index}]"


def _turn(picture: Picture, orientation: int) -> Picture:
    if orientation not in _UPRIGHT:
        return picture

    def decode(at_least: int | None) -> Raster:
        return picture.decode(at_least).map(_UPRIGHT[orientation]).map(np.ascontiguousarray)

    width, height = picture.size
    return replace(
        picture, decode=decode, size=(height, width) if orientation > 4 else picture.size
    )
