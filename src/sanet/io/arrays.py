"""Stacks stored as arrays: NumPy and MATLAB files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from sanet.errors import SanetError, blame_file, join_names
from sanet.io.picture import Picture, Pixels, Raster
from sanet.io.samples import as_raster, require_within_limits

Shape = tuple[int, ...]


def open_npy(path: Path) -> list[Picture]:
    with blame_file(path, "save it with numpy.save"):
        array = np.load(path, mmap_mode="r")
        return _split_frames(_as_slices(array, path), path)


def open_mat(path: Path) -> list[Picture]:
    import h5py
    import scipy.io

    with blame_file(path):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                shapes = {key: getattr(value, "shape", ())[::-1] for key, value in file.items()}
                array = file[_find_stack_key(shapes, path)][()].T
        else:
            key = _find_stack_key({key: shape for key, shape, _ in scipy.io.whosmat(path)}, path)
            array = scipy.io.loadmat(path, variable_names=[key])[key]
        return _split_frames(_as_slices(array, path), path)


def _find_stack_key(shapes: Mapping[str, Shape], path: Path) -> str:
    stacks = [key for key, shape in shapes.items() if len(shape) in (3, 4)]
    stacks = [key for key in stacks if key in ("img", "images")] or stacks
    if len(stacks) != 1:
        raise SanetError(
            f"{path}: cannot tell which of its variables ({join_names(list(shapes))}) is the stack",
            "save it as img, H x W x 3T",
        )
    # A view without memory checks the layout and the limits before anything is read.
    _as_slices(np.broadcast_to(np.uint8(0), shapes[stacks[0]]), path)
    return stacks[0]


def _as_slices(array: Pixels, path: Path) -> Pixels:
    """A view (T, H, W, C) of any layout that can be told from its shape."""
    match array.shape:
        case (_, _, _, 1 | 3 | 4) if array.shape[2] != 3:
            slices = array
        case (_, _, 3, _):
            slices = array.transpose(3, 0, 1, 2)
        case (_, 3, _, _):
            slices = array.transpose(0, 2, 3, 1)
        case (_, _) | (_, _, 1 | 3 | 4):
            slices = np.atleast_3d(array)[None]
        case (height, width, depth) if depth < min(height, width) or (
            path.suffix.lower() == ".mat" and (depth % 3 == 0 or depth < max(height, width))
        ):
            channels = 3 if _is_interleaved_colour(array, path) else 1
            slices = array.reshape(height, width, -1, channels).transpose(2, 0, 1, 3)
        case (count, height, width) if count < min(height, width):
            slices = array[..., None]
        case _:
            raise SanetError(f"{path}: shape {array.shape} is no stack", "save it as T x H x W x 3")
    if not slices.size:
        raise SanetError(f"{path}: holds no slices", "save it as T x H x W x 3")
    require_within_limits(path, (slices.shape[2], slices.shape[1]), len(slices))
    return slices


def _is_interleaved_colour(array: Pixels, path: Path) -> bool:
    """Whether (H, W, 3T) holds colour slices, in which planes differ least three apart.

    In a grey stack it is neighbours that differ least. Grey stored as colour repeats each plane.
    """
    if array.shape[2] % 3:
        return False
    sample = array[:: 1 + len(array) // 128, :: 1 + array.shape[1] // 128].astype(np.float32)
    sample = sample[..., : max(6, 3 * int(np.count_nonzero(sample[..., ::3].max(axis=(0, 1)))))]
    steps = np.abs(np.diff(sample)).mean(axis=(0, 1))
    leap = np.abs(sample[..., 3:] - sample[..., :-3]).mean()
    within, between = np.delete(steps, np.s_[2::3]).mean(), steps[2::3].mean()
    if leap <= 0.92 * between or within <= 0.6 * between:
        return True
    if leap > 1.08 * between:
        return False
    raise SanetError(
        f"{path}: shape {array.shape} could be colour slices or three times as many grey ones",
        "save it as T x H x W x 3, or x 1",
    )


def _split_frames(slices: Pixels, path: Path) -> list[Picture]:
    if slices.dtype.kind == "f" and 1.5 < slices.max() <= 255:
        slices = np.rint(slices.clip(0)).astype(np.uint8)  # MATLAB's double(image)
    count = len(slices)
    while count > 1 and not slices[count - 1].any():
        count -= 1  # packs fill short stacks with black

    def decode(index: int, _: int | None) -> Raster:
        return as_raster(np.array(slices[index], order="C"), path)

    size, deep = (slices.shape[2], slices.shape[1]), slices.dtype != np.uint8
    channels = 1 if slices.shape[3] == 1 else 3
    return [Picture(f"{path}[{n}]", size, partial(decode, n), deep, channels) for n in range(count)]
