"""What may stand behind a cut-out: a colour, a picture, or its own background, blurred."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from PIL import Image, ImageColor, ImageOps

from sanet.errors import SanetError
from sanet.io.images import open_image
from sanet.io.metadata import Metadata
from sanet.io.picture import Picture, Pixels, Size, to_uint8

BLUR: Literal["blur"] = "blur"
Background: TypeAlias = str | os.PathLike[str] | tuple[int, int, int] | Picture
"""A colour as CSS writes it or as 8-bit sRGB, a picture, or "blur"."""


def open_background(background: Background) -> Picture | Literal["blur"]:
    if isinstance(background, Picture):
        return background
    text = str(background).strip()
    if text.lower() == BLUR:
        return BLUR
    # A shell takes "#" for a comment and brackets for its own, so users leave them out.
    spellings = [text, f"#{text}"]
    if numbers := re.fullmatch(r"\(?(\d+ *, *\d+ *, *\d+)\)?", text):
        spellings.append(f"rgb({numbers[1]})")
    for spelling in spellings:
        with suppress(ValueError):
            colour = ImageColor.getrgb(spelling)
            if len(colour) == 3 and max(colour) <= 255:
                return Picture.of(np.array([[colour]], np.uint8), text)
    if not Path(text).is_file():
        raise SanetError(
            f"{text}: is no colour and no file",
            "give a name such as white, a code such as 00b140, a picture, or blur",
        )
    return open_image(Path(text))


def cover_frame(picture: Picture, size: Size, metadata: Metadata) -> Pixels:
    """uint8 RGB that fills `size` from the picture's middle, in the colour space of `metadata`."""
    pixels = to_uint8(picture.read(max(size)))
    source, target = (each.profile_for(3) for each in (picture.metadata, metadata))
    if source != target:
        import imagecodecs

        profiles = (each or imagecodecs.cms_profile("srgb") for each in (source, target))
        pixels = imagecodecs.cms_transform(pixels, *profiles, colorspace="rgb", outcolorspace="rgb")
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), size))
