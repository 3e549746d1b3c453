"""Camera raw files, developed alike for every slice of a stack."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PIL.ExifTags import IFD, Base

from sanet.errors import blame_file, import_extra
from sanet.io import samples
from sanet.io.metadata import Metadata
from sanet.io.picture import Picture, Raster
from sanet.io.tiff import read_exif

_ORIENTATIONS = {3: 3, 5: 8, 6: 6}
"""From LibRaw's flips to EXIF's numbers."""
_SRGB_CURVE = 2.4, 12.92


def open_raw(paths: Sequence[Path]) -> list[Picture]:
    """16-bit sRGB, with the middle file's white balance and nothing adjusted to the content."""
    rawpy = import_extra("rawpy", "raw", f"{paths[0]}: camera raw")

    def header(path: Path) -> Any:
        with blame_file(path, "develop it to TIFF or JPEG"), rawpy.RawPy() as raw:
            raw.open_file(str(path))
            balance = raw.camera_whitebalance
            return raw.sizes, balance if balance[0] > 0 else raw.daylight_whitebalance

    headers = list(map(header, paths))
    balance = headers[len(paths) // 2][1]

    def decode(path: Path, at_least: int | None) -> Raster:
        with blame_file(path), rawpy.imread(str(path)) as raw:
            half = bool(at_least and 2 * at_least <= min(raw.sizes.width, raw.sizes.height))
            developed = raw.postprocess(
                half_size=half,
                user_wb=balance,
                user_flip=0,
                no_auto_bright=True,
                adjust_maximum_thr=0,
                gamma=_SRGB_CURVE,
                output_bps=16,
            )
            return Raster(developed)

    def frame(path: Path, sizes: Any) -> Picture:
        samples.require_within_limits(path, size := (sizes.width, sizes.height))
        metadata = Metadata(tags=_read_tags(path), orientation=_ORIENTATIONS.get(sizes.flip, 1))
        return samples.turn_upright(
            Picture(str(path), size, partial(decode, path), True, 3, metadata)
        )

    return [frame(path, sizes) for path, (sizes, _) in zip(paths, headers, strict=True)]


def _read_tags(path: Path) -> dict[int, Any]:
    """None where the file lacks TIFF's structure. The camera's colour space is not ours."""
    with suppress(SyntaxError):
        tags = dict(read_exif(path).tags)
        details = {tag: v for tag, v in tags.get(IFD.Exif, {}).items() if tag != IFD.Interop}
        return tags | {IFD.Exif: details | {Base.ColorSpace: 1}}
    return {}
