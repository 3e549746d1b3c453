"""TIFF, ImageJ and OME-TIFF files, read by their axes: one page or many, in any order."""

import math
import threading
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from sanet.errors import SanetError, blame_file
from sanet.io import samples
from sanet.io.metadata import Metadata, Scale
from sanet.io.picture import Picture, Pixels, Raster, from_unit, to_unit
from sanet.io.pillow import read_values

MOST_CHANNELS = 4
"""More than these, with no other axis, are slices: writers call a lone axis channels by default."""
_COLOURS = {
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def open_tiff(path: Path) -> list[Picture]:
    with tifffile.TiffFile(path) as tiff:
        scattered = tiff.is_ome and tiff.series[0].is_multifile
        return _open_planes(path, tiff) if not scattered else _open_own_planes(path)


def read_exif(path: Path, profile: bytes | None = None) -> Metadata:
    """Of any file with TIFF's structure, as most camera raw files have."""
    with path.open("rb") as file:
        exif = Image.Exif()
        exif.load_from_fp(file)
        return Metadata.of(exif, {"icc_profile": profile})


def _open_own_planes(path: Path) -> list[Picture]:
    """One file of an OME set describes the whole set, but is given for its own planes."""
    with tifffile.TiffFile(path, is_ome=False) as tiff:
        return _open_planes(path, tiff)


def _open_planes(path: Path, tiff: tifffile.TiffFile) -> list[Picture]:
    full = [each for each in tiff.series if not each.keyframe.is_reduced] or tiff.series[:1]
    # Some writers make a series of each page, and some add a label or a thumbnail.
    largest = max(each.keyframe.size for each in full)
    lock = threading.Lock()
    parts = [_Series(path, each, lock) for each in full if each.keyframe.size == largest]
    if len(parts) > 1 and parts[0].count > 1 and tiff.is_ome:
        raise SanetError(f"{path}: holds {len(parts)} stacks", "save each as a file of its own")
    planes = [(part, index) for part in parts for index in range(part.count)]
    samples.require_within_limits(path, parts[0].size, len(planes))
    metadata = _read_metadata(path, tiff, full[0].keyframe)
    return [
        part.picture(index, samples.label_frame(path, n, len(planes)), metadata)
        for n, (part, index) in enumerate(planes)
    ]


class _Series:
    def __init__(self, path: Path, series: Any, lock: threading.Lock) -> None:
        self.path, self.series, self.page, self.lock = path, series, series.keyframe, lock
        self.axes, self.shape, self.offset = series.axes, series.shape, series.dataoffset
        sizes = list(zip(self.axes, self.shape, strict=True))
        stacked = [n for n, (axis, size) in enumerate(sizes) if axis not in "YXSC" and size > 1]
        if len(stacked) > 1:
            names = (f"{sizes[n][1]} in {tifffile.TIFF.AXES_NAMES[sizes[n][0]]}" for n in stacked)
            raise SanetError(
                f"{path}: has planes along several axes ({' by '.join(names)}: {self.axes})",
                "save each stack as a file of its own",
            )
        lengths = dict(sizes)
        if not stacked and lengths.get("C", 1) > MOST_CHANNELS:
            stacked, lengths["C"] = [self.axes.index("C")], 1
        self.axis = stacked[0] if stacked else None
        self.count = self.shape[stacked[0]] if stacked else 1
        self.size = lengths.get("X", 1), lengths.get("Y", 1)
        self.samples = lengths.get("S", 1)
        self.channels = lengths.get("C", 1) * self._interpret(self._make_blank()).values.shape[2]
        self._pages = lru_cache(1 if self.page.imagedepth > 1 else 0)(self._read_pages)

    def picture(self, index: int, label: str, metadata: Metadata) -> Picture:
        deep = self._interpret(self._make_blank()).values.dtype == np.uint16
        decode = partial(self._decode, index)
        picture = samples.turn_upright(
            Picture(label, self.size, decode, deep, self.channels, metadata)
        )
        if self._needs_pillow():
            return replace(picture, decode=partial(self._decode_with_pillow, index), deep=False)
        return picture

    def _decode_with_pillow(self, index: int, _: int | None) -> Raster:
        """It turns a TIFF upright itself."""
        with blame_file(self.path), Image.open(self.path) as image:
            image.seek(index)
            return samples.as_raster(read_values(image), self.path)

    def _make_blank(self) -> Pixels:
        return np.zeros((1, 1, self.samples), self.series.dtype)

    def _decode(self, index: int, _: int | None) -> Raster:
        with blame_file(self.path):
            first, *others = map(self._interpret, self._read_plane(index))
            if not others:
                return first
            return Raster(np.dstack([each.values for each in (first, *others)]), first.alpha)

    def _needs_pillow(self) -> bool:
        """tifffile gives these colour spaces as they are stored."""
        jpeg = self.page.compression in (6, 7)
        photometric = self.page.photometric
        return photometric == PHOTOMETRIC.CIELAB or (photometric == PHOTOMETRIC.YCBCR and not jpeg)

    def _read_plane(self, index: int) -> Pixels:
        """(C, H, W, S), for which no more is read than must be."""
        chosen = tuple(
            np.s_[index : index + 1] if n == self.axis else np.s_[:] for n in range(len(self.shape))
        )
        if self.offset is not None:
            dtype = self.series.dtype.newbyteorder(self.series.parent.byteorder)
            mapped = np.memmap(self.path, dtype, "r", self.offset, self.shape)
            values = np.array(mapped[chosen], self.series.dtype)
        else:
            outer = next(
                n for n in range(len(chosen) + 1) if math.prod(self.shape[n:]) == self.page.size
            )
            numbers = np.arange(math.prod(self.shape[:outer])).reshape(self.shape[:outer])[
                chosen[:outer]
            ]
            values = self._pages(tuple(np.ravel(numbers).tolist()))
            values = values.reshape(np.shape(numbers) + self.shape[outer:])[(..., *chosen[outer:])]
        order = sorted(range(values.ndim), key=lambda n: "YXS".find(self.axes[n]))
        return values.transpose(order).reshape(-1, self.size[1], self.size[0], self.samples)

    def _read_pages(self, numbers: tuple[int, ...]) -> Pixels:
        tiff = self.series.parent
        with self.lock:
            tiff.filehandle.open()
            try:
                return tiff.asarray(key=numbers, series=self.series)
            finally:
                tiff.close()

    def _interpret(self, values: Pixels) -> Raster:
        """One channel's samples (H, W, S), by what the file says that they mean."""
        page, photometric = self.page, self.page.photometric
        if photometric == PHOTOMETRIC.PALETTE:
            table = page.colormap.T // (256 if page.colormap.max() > 255 else 1)
            return Raster(table.astype(np.uint8)[values[..., 0].astype(np.intp)])
        if page.bitspersample < 8:
            values = from_unit(values / (2**page.bitspersample - 1))
        values = samples.as_counts(values, self.path)
        count = _COLOURS.get(photometric, 1)
        alphas = [n for n, meaning in enumerate(page.extrasamples) if meaning in _ALPHAS]
        colour = values[..., :count] if count > 1 or alphas else values
        if photometric == PHOTOMETRIC.MINISWHITE:
            colour = (2 ** min(max(page.bitspersample, 8), 16) - 1) - colour
        elif photometric == PHOTOMETRIC.SEPARATED:
            colour = samples.from_inks(colour, page.iccprofile)
        if not alphas:
            return Raster(np.ascontiguousarray(colour))
        alpha = values[..., count + alphas[0]]
        if page.extrasamples[alphas[0]] == EXTRASAMPLE.ASSOCALPHA:
            colour = from_unit(to_unit(colour) / (to_unit(alpha[..., None]) + 1e-9), colour.dtype)
        return samples.attach_alpha(colour, alpha)


def _read_metadata(path: Path, tiff: tifffile.TiffFile, page: Any) -> Metadata:
    metadata = read_exif(path, page.iccprofile)
    # A description of the file's axes would be false of a result.
    tags = {
        tag: v
        for tag, v in metadata.tags.items()
        if tag != Base.ImageDescription or tiff.series[0].kind in ("generic", "uniform")
    }
    across, down = page.resolution
    inch = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}.get(page.resolutionunit)
    dpi = (across * inch, down * inch) if inch and min(across, down) > 1 else None
    scale = None
    if unit := (tiff.imagej_metadata or {}).get("unit"):
        scale = Scale(across, down, str(unit))
    elif tiff.ome_metadata:
        pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels[@PhysicalSizeX]")
        if pixels is not None and (width := float(pixels.attrib["PhysicalSizeX"])):
            height = float(pixels.get("PhysicalSizeY", 0)) or width
            scale = Scale(1 / width, 1 / height, pixels.get("PhysicalSizeXUnit", "um"))
    return replace(metadata, tags=tags, dpi=dpi, scale=scale)
