"""What a file says of its pixels, and what of that a result may repeat."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from PIL import Image
from PIL.ExifTags import IFD, Base

_KEPT = (
    *(Base.Make, Base.Model, Base.Artist, Base.Copyright, Base.DateTime, Base.ImageDescription),
    *(Base.XPTitle, Base.XPAuthor, Base.XPComment, Base.XPKeywords, Base.Rating),
)
_STALE = (
    *(Base.ExifImageWidth, Base.ExifImageHeight, Base.ImageUniqueID, Base.SubjectLocation),
    Base.MakerNote,  # its offsets break in a copy, and it may hold a preview and a position
)
_ADOBE_RGB = "R03"
"""Cameras embed no profile, but say this in the interoperability index."""


class Scale(NamedTuple):
    """A microscope's pixels to one unit of length.

    Examples
    --------
    >>> 1 / sanet.Scale(across=4, down=4, unit="um").across  # a pixel's width
    0.25
    """

    across: float
    down: float
    unit: str


@dataclass(frozen=True)
class Metadata:
    """What a file says of its pixels.

    Examples
    --------
    >>> sanet.open_capture("sweep/").metadata.orientation
    1
    """

    profile: bytes | None = None
    """The ICC profile that gives the values their meaning."""
    tags: Mapping[int, Any] = field(default_factory=dict)
    """EXIF that holds for a result too; the camera's details and GPS are tables within it."""
    dpi: tuple[float, float] | None = None
    scale: Scale | None = None
    orientation: int = 1
    """The EXIF orientation that decoding has applied."""

    def profile_for(self, channels: int) -> bytes | None:
        """The profile, if it describes that many channels."""
        space = {1: b"GRAY", 3: b"RGB "}.get(channels)
        return self.profile if self.profile and self.profile[16:20] == space else None

    @classmethod
    def of(cls, exif: Image.Exif, info: Mapping[Any, Any]) -> "Metadata":
        """From a file's EXIF and the `info` that Pillow gives."""
        tags, profile = _keep_tags(exif), info.get("icc_profile") or None
        if not profile and tags.get(IFD.Exif, {}).get(IFD.Interop, {}).get(1) == _ADOBE_RGB:
            import imagecodecs

            profile = imagecodecs.cms_profile("adobergb")
        dpi = tuple(map(float, info.get("dpi", ())))
        return cls(
            profile,
            tags,
            (dpi[0], dpi[1]) if dpi and all(1 < each < 1e8 for each in dpi) else None,
            orientation=exif.get(Base.Orientation, 1),
        )

    @property
    def taken(self) -> float | None:
        """When the shutter opened, in seconds by the camera's clock."""
        details = self.tags.get(IFD.Exif, {})
        with suppress(KeyError, ValueError, TypeError):
            time = datetime.strptime(details[Base.DateTimeOriginal], "%Y:%m:%d %H:%M:%S")
            fraction = str(details.get(Base.SubsecTimeOriginal, "")).strip("\0 ")
            return time.replace(tzinfo=UTC).timestamp() + float(f"0.{fraction}")
        return None

    def drop_gps(self) -> "Metadata":
        """A copy without the camera's position."""
        return replace(self, tags={tag: v for tag, v in self.tags.items() if tag != IFD.GPSInfo})


def _keep_tags(exif: Image.Exif) -> dict[int, Any]:
    tags: dict[int, Any] = {tag: exif[tag] for tag in _KEPT if tag in exif}
    details = {tag: value for tag, value in exif.get_ifd(IFD.Exif).items() if tag not in _STALE}
    if IFD.Interop in details:
        details[IFD.Interop] = dict(exif.get_ifd(IFD.Interop))
    tables = {IFD.Exif: details, IFD.GPSInfo: dict(exif.get_ifd(IFD.GPSInfo))}
    return tags | {tag: table for tag, table in tables.items() if table}
