"""Plain data: pixels, and pictures that decode to them on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sanet.io.metadata import Metadata

Pixels: TypeAlias = NDArray[Any]
"""uint8 or uint16; RGB (H, W, 3) over the type's whole range unless said otherwise."""

Floats: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]
"""Width, height."""
Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, right, bottom; right and bottom lie just outside."""


class Raster(NamedTuple):
    """Upright pixels with the counts and channels that their file has.

    Examples
    --------
    >>> raster = sanet.open_capture("sweep/").align_slice(0)
    >>> raster.values.shape, raster.alpha
    ((96, 128, 3), None)
    """

    values: Pixels
    """(H, W, C)"""
    alpha: Pixels | None = None
    """(H, W): straight opacity, over the whole range of the same type."""

    @property
    def size(self) -> Size:
        """Width and height."""
        return self.values.shape[1], self.values.shape[0]

    def map(self, change: Callable[[Pixels], Pixels]) -> "Raster":
        """The same change of geometry to the values and the alpha."""
        alpha = None if self.alpha is None else change(self.alpha)
        return Raster(np.atleast_3d(change(self.values)), alpha)

    def crop(self, box: Box) -> "Raster":
        """Keep the `box`: left, top, right, bottom."""
        left, top, right, bottom = box
        return self.map(lambda plane: plane[top:bottom, left:right])

    def show(self, gain: float = 1) -> Pixels:
        """As networks and previews see it: RGB times `gain`, and on white where transparent."""
        colour = amplify(to_rgb(self.values), gain)
        if self.alpha is None:
            return colour
        return from_unit(1 - (1 - to_unit(colour)) * to_unit(self.alpha[..., None]), colour.dtype)


@dataclass(frozen=True)
class Picture:
    """An image that is decoded on demand, so that a long stack never sits in memory.

    `decode` and `read` take a length to which the decoder may shrink both sides, or None.

    Examples
    --------
    >>> picture = sanet.open_scene("sweep/").stack[0]
    >>> picture.size, picture.read().shape
    ((128, 96), (96, 128, 3))
    """

    label: str
    size: Size
    decode: Callable[[int | None], Raster]
    deep: bool = False
    """Whether it decodes to uint16."""
    channels: int = 3
    metadata: Metadata = field(default_factory=Metadata)
    gain: Callable[[], float] = lambda: 1
    """What lifts its counts, and those of its whole stack, to the type's range."""

    @classmethod
    def of(cls, pixels: Pixels | Raster, label: str = "array") -> "Picture":
        """Wrap uint8 or uint16 pixels (H, W) or (H, W, C) that are in memory already."""
        raster = pixels if isinstance(pixels, Raster) else Raster(np.atleast_3d(pixels))
        deep, channels = raster.values.dtype == np.uint16, raster.values.shape[2]
        return cls(label, raster.size, lambda _: raster, deep, channels)

    def read(self, at_least: int | None = None) -> Pixels:
        """Decode it to RGB (H, W, 3) over its type's whole range."""
        return self.decode(at_least).show(self.gain() if self.deep else 1)


Stack: TypeAlias = Sequence[Picture]


def to_rgb(values: Pixels) -> Pixels:
    """Counts (H, W) or (H, W, C) as (H, W, 3). Two channels are magenta and green."""
    values = np.atleast_3d(values)
    match values.shape[2]:
        case 1:
            return values.repeat(3, axis=2)
        case 2:
            return np.ascontiguousarray(values[..., [0, 1, 0]])
    return np.ascontiguousarray(values[..., :3])


def amplify(pixels: Pixels, gain: float) -> Pixels:
    return pixels if gain == 1 else from_unit(pixels * np.float32(gain / 65535), np.uint16)


def to_uint8(pixels: Pixels) -> Pixels:
    if pixels.dtype == np.uint8:
        return pixels
    return np.rint(pixels * np.float32(1 / 257)).astype(np.uint8)


def to_unit(pixels: Pixels) -> Floats:
    """float32 in 0..1."""
    return pixels * np.float32(1 / np.iinfo(pixels.dtype).max)


def from_unit(values: Floats, dtype: Any = np.uint8) -> Pixels:
    """Round 0..1 to the whole range of an integer type."""
    counts = np.clip(values, 0, 1)
    counts *= np.iinfo(dtype).max
    return np.rint(counts, out=counts).astype(dtype)


def spread_indices(length: int, count: int) -> list[int]:
    """`count` indices that span range(length), repeating some if it is short."""
    return [round(index) for index in np.linspace(0, length - 1, count)]


def thin_indices(length: int, most: int) -> list[int]:
    """At `most` so many indices that span range(length), with none repeated."""
    return spread_indices(length, min(length, most))
