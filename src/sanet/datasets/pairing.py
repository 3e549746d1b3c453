"""Which file belongs to which scene."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from sanet.capture.folders import image_files
from sanet.errors import SanetError
from sanet.io.formats import CONTAINERS, STACK_SUFFIXES
from sanet.io.names import files_in, folders_in, in_order, scene_name
from sanet.results.inputs import choose_kinds
from sanet.results.records import Kind, kind_of


def by_scene(folder: Path, choose: Callable[[Sequence[Path]], list[Path]]) -> dict[str, Path]:
    """A folder's images by scene name, in numeric order. `choose` leaves out results of ours."""
    if not folder.is_dir():
        raise SanetError(f"{folder}: no such folder; check the path")
    files: dict[str, Path] = {}
    for path in choose(image_files(folder)):
        if (other := files.setdefault(_scene_of(path), path)) != path:
            raise SanetError(f"{path}: has the same name as {other.name}; rename or remove one")
    return files


def maps_by_scene(folder: Path, *kinds: Kind) -> dict[str, Path]:
    """A folder's images by scene name, without our results of any other kinds."""
    return by_scene(folder, lambda files: choose_kinds(files, kinds))


def stacks_by_scene(folder: Path, scenes: Collection[str]) -> dict[str, list[Path]]:
    """Each scene's slices, from its own folder, one file, or files that start with its name."""
    if not folder.is_dir():
        raise SanetError(f"{folder}: no such folder; check the path")
    flat = defaultdict(list)
    for path in files_in(folder, STACK_SUFFIXES):
        flat[_owner(path, scenes)].append(path)
    nested = {scene_name(inner): image_files(inner) for inner in folders_in(folder)}
    stacks = {name: in_order(files) for name, files in flat.items()}
    return stacks | {name: files for name, files in nested.items() if files}


def _scene_of(path: Path) -> str:
    """A result that was called NAME.mask.png, as NAME.png was taken, is still of scene NAME."""
    name = scene_name(path)
    return name.removesuffix(f".{kind}") if "." in name and (kind := kind_of(path)) else name


def _owner(path: Path, scenes: Collection[str]) -> str:
    name = scene_name(path)
    if refocused := re.match(r"(.+?)_+refocus", name):
        return refocused[1]
    whole_stack = path.suffix.lower() in CONTAINERS | {".tif", ".tiff", ".gif"}
    if path.suffix.lower() in CONTAINERS or (whole_stack and name in scenes):
        return name
    prefixes = [name[: separator.start()] for separator in re.finditer(r"[-_ ]", name)]
    known = [prefix for prefix in prefixes if prefix in scenes]
    return (known or prefixes or [name])[-1]
