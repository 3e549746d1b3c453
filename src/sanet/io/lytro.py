"""Processed Lytro pictures (.lfp) that hold a refocus stack, as JPEG or H.264."""

import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

from sanet.errors import SanetError, blame_file
from sanet.io.picture import Picture
from sanet.io.pillow import open_embedded
from sanet.io.samples import require_within_limits

_SIGNATURE = b"\x89LFP\r\n\x1a\n"
_FILE_HEADER_SIZE = 16
_SECTION = struct.Struct(">4s4xQ45s35x")
"""Type, content length and name. The content follows, padded to 16 bytes."""


def open_lfp(path: Path) -> list[Picture]:
    """The slices, nearest focus first."""
    with blame_file(path):
        contents, chunks = _split_sections(path.read_bytes(), path)
        slices: list[tuple[float, Picture]] = []
        for part in json.loads(contents).get("picture", {}).get("accelerationArray", []):
            slices += _open_slices(part["vendorContent"], chunks, path)
    if not slices:
        raise SanetError(
            f"{path}: holds no focal stack",
            "give the -stk.lfp file that Lytro Desktop makes of it, or export a stack with "
            "PlenoptiCam",
        )
    slices.sort(key=lambda pair: pair[0])
    return [replace(each, label=f"{path}[{index}]") for index, (_, each) in enumerate(slices)]


def _open_slices(part: Any, chunks: dict[str, bytes], path: Path) -> list[tuple[float, Picture]]:
    """Slices with their focus distances; none if the part is another kind, such as parallax."""
    block = part.get("blockOfImages", {})
    if focuses := [each["lambda"] for each in block.get("metadataArray", []) if "lambda" in each]:
        from sanet.io.video import open_video

        frames = open_video(chunks[block["blockOfImagesRef"]], path)
        return list(zip(map(float, focuses), frames, strict=True))
    images = [each for each in part.get("imageArray", []) if each["representation"] == "jpeg"]
    require_within_limits(path, slices=len(images))
    return [
        (float(each["lambda"]), open_embedded(chunks[each["imageRef"]], str(path)))
        for each in images
    ]


def _split_sections(content: bytes, path: Path) -> tuple[bytes, dict[str, bytes]]:
    """The JSON table of contents, and the other sections by name."""
    if not content.startswith(_SIGNATURE):
        raise SanetError(f"{path}: is not a Lytro picture", "export it again")
    contents, chunks, position = b"", {}, _FILE_HEADER_SIZE
    while position + _SECTION.size <= len(content):
        kind, length, name = _SECTION.unpack_from(content, position)
        start = position + _SECTION.size
        if start + length > len(content):
            raise SanetError(f"{path}: is cut short", "copy it again")
        if kind == b"\x89LFM":
            contents = content[start : start + length]
        else:
            chunks[name.rstrip(b"\0").decode()] = content[start : start + length]
        position = start + length + -length % 16
    return contents, chunks
