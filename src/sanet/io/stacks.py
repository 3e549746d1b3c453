"""Focal stacks: many files, or one that holds many slices."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sanet.errors import SanetError
from sanet.io.arrays import open_mat, open_npy
from sanet.io.decoding import open_frames
from sanet.io.formats import CAMERA_RAW, VIDEO
from sanet.io.images import share_gain
from sanet.io.lytro import open_lfp
from sanet.io.names import require_file
from sanet.io.picture import Picture, Raster, Stack
from sanet.io.samples import reorient, require_within_limits

_CHANNEL = re.compile(r"(?<![a-z])(?:c|ch|channel|w)[-_= ]?(\d+)", re.IGNORECASE)
_ROW = re.compile(r"(?<![a-z])(?:r|row)[-_= ]?\d", re.IGNORECASE)
_CAMERA_NAME = re.compile(r"[A-Z_]\w{3}(\d{4})", re.IGNORECASE)


def open_stack(files: Sequence[Path]) -> list[Picture]:
    """The slices of one container file, or one slice from each of several images."""
    if files:
        require_within_limits(files[0].parent, slices=len(set(map(_name_plane, files))))
    return as_one_stack(open_slices(files))


def open_slices(files: Sequence[Path]) -> list[Picture]:
    """The frames in the order of capture; they may belong to several stacks."""
    if len(files) == 1:
        return _open_file(files[0])
    found = dict(zip(files, _open_one_each(files), strict=True))
    return _join_channels(found) or _sort_as_taken(found)


def as_one_stack(slices: Stack) -> list[Picture]:
    """With one gain, and one orientation: a camera that points down guesses at which way is up."""
    usual = Counter(each.metadata.orientation for each in slices).most_common(1)
    turned = [reorient(each, usual[0][0]) for each in slices]
    return share_gain(turned if len({each.size for each in turned}) == 1 else slices)


def _open_one_each(files: Sequence[Path]) -> list[Picture]:
    if files and all(path.suffix.lower() in CAMERA_RAW for path in files):
        from sanet.io.raw import open_raw

        return open_raw(files)
    frames = []
    for path in files:
        frame, *more = _open_file(path)
        if more:
            raise SanetError(f"{path}: is a stack itself, among other slices", "give it alone")
        frames.append(frame)
    return frames


def _open_file(path: Path) -> list[Picture]:
    require_file(path)
    suffix = path.suffix.lower()
    if suffix in VIDEO:
        from sanet.io.video import open_video

        return open_video(path, path)
    readers = {".lfp": open_lfp, ".mat": open_mat, ".npy": open_npy}
    return readers.get(suffix, open_frames)(path)


def _name_plane(path: Path) -> str:
    """The name without any channel's number. Beside a row's, a "c" is a column."""
    return path.stem if _ROW.search(path.stem) else _CHANNEL.sub("", path.stem)


def _join_channels(found: dict[Path, Picture]) -> list[Picture] | None:
    """If the files are a microscope's, one for each plane and channel."""
    planes = defaultdict(list)
    for path, picture in found.items():
        planes[_name_plane(path)].append(picture)
    counts = {len(channels) for channels in planes.values()}
    forms = {(each.size, each.deep, each.channels) for each in found.values()}
    if len(planes) < 2 or max(counts) < 2 or len(forms) > 1 or min(forms)[2] != 1:
        return None
    if len(counts) > 1:
        short = min(planes.values(), key=len)[0]
        raise SanetError(f"{short.label}: its plane lacks a channel that others have", "add it")

    def join(channels: Stack) -> Picture:
        def decode(at_least: int | None) -> Raster:
            return Raster(np.dstack([each.decode(at_least).values for each in channels]))

        return replace(channels[0], decode=decode, channels=len(channels))

    return list(map(join, planes.values()))


def _sort_as_taken(found: dict[Path, Picture]) -> list[Picture]:
    """A camera's numbers start again after 9999. Names that a person gave state the order."""
    names = [_CAMERA_NAME.fullmatch(path.stem) for path in found]
    numbers = [int(name[1]) for name in names if name]
    times = [each.metadata.taken for each in found.values()]
    if len(numbers) < len(found) or None in times or not found:
        return list(found.values())
    if max(numbers) - min(numbers) > 5000:
        numbers = [(number + 5000) % 10000 for number in numbers]
    keys = dict(zip(found, zip(times, numbers, strict=True), strict=True))
    return [found[path] for path in sorted(found, key=keys.__getitem__)]
