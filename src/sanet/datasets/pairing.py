"""Which file belongs to which scene."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from sanet.errors import SanetError
from sanet.io.names import files_in, folders_in, in_order, scene_name
from sanet.io.stacks import CONTAINERS, STACK_SUFFIXES, image_files


def by_scene(folder: Path) -> dict[str, Path]:
    """A folder's images by scene name, in numeric order."""
    if not folder.is_dir():
        raise SanetError(f"{folder}: no such folder; check the path")
    files: dict[str, Path] = {}
    for path in image_files(folder):
        if (other := files.setdefault(scene_name(path), path)) != path:
            raise SanetError(f"{path}: has the same name as {other.name}; rename or remove one")
    return files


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
