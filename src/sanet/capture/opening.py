"""What a path, or an array, holds. Only headers are read."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sanet.capture.capture import Capture
from sanet.capture.checks import require_light_field
from sanet.capture.folders import IMAGE_NAME, STACK_NAMES, find_parts, list_stack_files
from sanet.capture.grouping import Grouping, split_into_stacks
from sanet.capture.scene import Scene
from sanet.errors import SanetError
from sanet.io.formats import CAMERA_RAW
from sanet.io.images import open_image, share_gain
from sanet.io.names import as_grid, read_stem, simplify
from sanet.io.picture import Picture, Pixels, Stack
from sanet.io.samples import as_raster, require_within_limits
from sanet.io.stacks import as_one_stack, open_slices, open_stack
from sanet.io.views import Grid, arrange_rows
from sanet.optics.refocus import find_grid
from sanet.results.inputs import choose_slices

ImageSource: TypeAlias = str | os.PathLike[str] | Pixels
StackSource: TypeAlias = ImageSource | Sequence[ImageSource]


def open_capture(
    path: str | os.PathLike[str] | None = None,
    *,
    image: ImageSource | None = None,
    stack: StackSource | None = None,
    grid: Grid | None = None,
    frames: range | None = None,
    align: bool = True,
    reference: int | None = None,
    without: Iterable[int] = (),
) -> Capture:
    """Open a scene for its image, depth and aligned slices. Only headers are read at first.

    Parameters
    ----------
    path, image, stack, grid
        What to open, as for `open_scene`.
    frames : range, optional
        The slices to use. The others are dropped, and indices count the rest.
    align : bool
        False takes the slices as aligned already.
    reference, without
        As for `Capture`.

    Returns
    -------
    Capture

    Raises
    ------
    SanetError
        If the scene cannot be opened, or lacks those frames.

    Examples
    --------
    >>> capture = sanet.open_capture("sweep/", frames=range(3))
    >>> capture.size, len(capture.stack)
    ((128, 96), 3)
    """
    scene = open_scene(path, image=image, stack=stack, grid=grid)
    return Capture(select_slices(scene, frames, align), reference, without=without)


def open_scene(
    path: str | os.PathLike[str] | None = None,
    *,
    image: ImageSource | None = None,
    stack: StackSource | None = None,
    grid: Grid | None = None,
) -> Scene:
    """Find a scene's pictures, and read their headers.

    Parameters
    ----------
    path : str or Path, optional
        A photograph, a stack file, or a folder of slices or views.
    image : path or array, optional
        In place of `path`: an all-in-focus image, RGB (H, W, 3).
    stack : path, array or sequence of either, optional
        In place of `path`: the slices, RGB (T, H, W, 3). Floats lie in 0..1.
    grid : (rows, columns), optional
        Says that the slices are a light field's views, or one image that tiles them.

    Returns
    -------
    Scene

    Raises
    ------
    SanetError
        If a file is missing, unreadable or past the limits, or an array has another shape.

    Examples
    --------
    >>> scene = sanet.open_scene("sweep/")
    >>> scene.name, scene.image, len(scene.stack)
    ('sweep', None, 5)
    """
    if (path is None) == (image is None and stack is None):
        raise SanetError("give either a scene, or an image and a stack (or one of them)")
    if path is not None:
        image, stack = find_parts(Path(path))
    given = [part for part in (path, image, stack) if isinstance(part, str | os.PathLike)]
    scene = Scene(name_scene(Path(given[0])) if given else "scene")
    if stack is not None:
        scene = add_slices(scene, stack, grid)
    if isinstance(image, str | os.PathLike):
        return replace(scene, image=open_image(Path(image)), files=(Path(image), *scene.files))
    if image is not None:
        return replace(scene, image=share_gain([_wrap_array(image, "image")])[0])
    return _as_photograph(scene) if path is not None and Path(path).is_file() else scene


def open_groups(path: Path, grouping: Grouping) -> list[Scene]:
    """The stacks in a folder or a file, each named after it and after its first frame."""
    scenes, first, every_file = [], 0, choose_slices(list_stack_files(path))
    every_frame = open_slices(every_file)
    for frames in split_into_stacks(every_frame, grouping, path, every_file):
        label = read_stem(Path(frames[0].label)) if path.is_dir() else first
        require_within_limits(frames[0].label, slices=len(frames))
        has_own_files = len(every_frame) == len(every_file)
        files = [Path(each.label) for each in frames] if has_own_files else every_file
        # Each stack has its own white balance.
        stack = open_stack(files) if files[0].suffix.lower() in CAMERA_RAW else as_one_stack(frames)
        scene = Scene(f"{name_scene(path)}-{label}", stack=stack, files=tuple(files))
        scenes.append(_as_photograph(scene))
        first += len(frames)
    return scenes


def select_slices(scene: Scene, frames: range | None, align: bool) -> Scene:
    """With only the slices in `frames`, and taken as aligned unless it is to `align`."""
    if frames is not None and scene.views:
        raise SanetError(
            f"{scene.name}: is a grid of views, with no frames to choose", "refocus it"
        )
    if frames is not None and scene.stack:
        count = len(scene.stack)
        if not frames or not 0 <= min(frames) <= max(frames) < count:
            raise SanetError(f"{scene.name}: has only frames 0 to {count - 1}", "choose among them")
        scene = replace(scene, stack=[scene.stack[index] for index in frames])
    return replace(scene, aligned=scene.aligned or not align)


def open_grid(path: Path, grid: Grid | None = None) -> Sequence[Stack]:
    """Rows of views, from files numbered by row and column or in one run, or from a tiled image."""
    scene = open_scene(path, grid=grid)
    if scene.views:
        if not scene.trusted:
            require_light_field(scene.views)
        return scene.views
    if scene.image and not scene.stack:
        return arrange_rows([scene.image], find_grid(scene.image))
    side = math.isqrt(len(scene.stack))
    if side**2 != len(scene.stack):
        raise SanetError(f"{path}: {len(scene.stack)} views make no square grid", "give --grid")
    return arrange_rows(scene.stack, (side, side))


def name_scene(path: Path) -> str:
    """A scene's name: its file's or folder's, or the parent's where that name is only a role."""
    path = Path(os.path.abspath(path))
    is_role = simplify(read_stem(path)) in (IMAGE_NAME, *STACK_NAMES)
    return read_stem(path.parent if is_role and path.parent.name else path)


def add_slices(scene: Scene, source: Any, grid: Grid | None = None) -> Scene:
    """The scene with the stack or the views that a path, several paths or arrays hold."""
    if isinstance(source, str | os.PathLike):
        source = list_stack_files(Path(source))
    if not len(source):
        raise SanetError("the stack has no slices", "give at least one, or no stack")
    if isinstance(source[0], str | os.PathLike):
        files = choose_slices(list(map(Path, source)))
        scene, slices = replace(scene, files=(*scene.files, *files)), open_stack(files)
        if not grid and len(files) > 1 and (rows := as_grid([Path(each.label) for each in slices])):
            views = [slices[index] for row in rows for index in row]
            return replace(scene, views=arrange_rows(views, (len(rows), len(rows[0]))))
    else:
        if isinstance(source, np.ndarray) and source.ndim == 3 and source.shape[2] <= 4:
            raise SanetError(f"the stack has shape {source.shape}", "give (T, H, W, 3)")
        require_within_limits("the stack", slices=len(source))
        slices = share_gain([_wrap_array(each, f"slice {i}") for i, each in enumerate(source)])
    if grid:
        return replace(scene, views=arrange_rows(slices, grid), trusted=True)
    return replace(scene, stack=slices)


def _wrap_array(source: Any, label: str) -> Picture:
    pixels = np.asarray(source)
    if not pixels.size or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)):
        raise SanetError(f"the {label} has shape {pixels.shape}", "give (H, W, 3)")
    require_within_limits(label, (pixels.shape[1], pixels.shape[0]))
    return Picture.of(as_raster(pixels, label), label)


def _as_photograph(scene: Scene) -> Scene:
    """If it has just one slice."""
    return replace(scene, image=scene.stack[0], stack=()) if len(scene.stack) == 1 else scene


class Fusion(NamedTuple):
    """What `fuse_scene` gives.

    Attributes
    ----------
    image : ndarray
        (H, W, C), or (H, W) if grey, with the counts that the slices have.
    sharpest : ndarray
        uint16 (H, W): the index of the slice in which each pixel is sharp.

    Examples
    --------
    >>> int(sanet.fuse_scene(sanet.open_scene("sweep/")).sharpest[48, 64])
    0
    """

    image: Pixels
    sharpest: Pixels


def fuse_scene(scene: Scene, reference: int | None = None) -> Fusion:
    """Align and merge a scene's slices, even if it has an all-in-focus image.

    Parameters
    ----------
    scene : Scene
    reference : int, optional
        The slice whose frame to keep. By default it is the image's, or the middle slice's.

    Returns
    -------
    Fusion

    Raises
    ------
    SanetError
        If the scene is one photograph, or its slices show different things.

    Examples
    --------
    >>> sharp, slice_map = sanet.fuse_scene(sanet.open_scene("sweep/"))
    >>> sharp.shape, slice_map.shape
    ((96, 128, 3), (96, 128))
    """
    fused = Capture(scene, reference).fused
    return Fusion(fused.image, fused.sharpest)
