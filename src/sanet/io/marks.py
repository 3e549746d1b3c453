"""The Software tag by which our pictures name their kind, as in "sanet mask"."""

from contextlib import suppress
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base

MARK = "sanet"
_HEAD_BYTES = 2**16 + 64
"""A JPEG's EXIF ends within these, and a PNG of ours has its tag first."""


def read_mark(path: Path) -> str | None:
    """The kind that a picture's header names. None for any other file, readable or not."""
    with suppress(Exception):  # each decoder has its own exceptions
        maker, kind = _read_software(path).split()
        return kind if maker == MARK else None
    return None


def _read_software(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix not in (".png", ".jpg", ".jpeg", ".tif", ".tiff") or not path.is_file():
        return ""
    with path.open("rb") as file:
        if suffix in (".tif", ".tiff"):
            exif = Image.Exif()
            exif.load_from_fp(file)
            return exif.get(Base.Software, "")
        # Whole folders of photographs are asked, and a search is much quicker than parsing.
        if MARK.encode() not in file.read(_HEAD_BYTES):
            return ""
    with Image.open(path) as image:
        # PNG's own getexif decodes the whole file in search of late tags.
        return image.info.get("Software") or Image.Image.getexif(image).get(Base.Software, "")
