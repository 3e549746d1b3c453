"""Which file belongs to which scene."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from sanet.capture.folders import list_images
from sanet.errors import SanetError
from sanet.io.formats import CONTAINERS, STACK_SUFFIXES
from sanet.io.names import list_files, list_folders, read_stem, require_folder, sort_by_numbers
from sanet.results.inputs import choose_kinds
from sanet.results.records import Kind, read_kind


def index_images(folder: Path, choose: Callable[[Sequence[Path]], list[Path]]) -> dict[str, Path]:
    """A folder's images by scene name, in numeric order. `choose` leaves out results of ours."""
    require_folder(folder)
    files: dict[str, Path] = {}
    for path in choose(list_images(folder)):
        if (other := files.setdefault(_name_scene(path), path)) != path:
            raise SanetError(f"{path}: has the same name as {other.name}", "rename or remove one")
    return files


def index_maps(folder: Path, *kinds: Kind) -> dict[str, Path]:
    """A folder's images by scene name, without our results of any other kinds."""
    return index_images(folder, lambda files: choose_kinds(files, kinds))


def index_stacks(folder: Path, scenes: Collection[str]) -> dict[str, list[Path]]:
    """Each scene's slices, from its own folder, one file, or files that start with its name."""
    require_folder(folder)
    flat = defaultdict(list)
    for path in list_files(folder, STACK_SUFFIXES):
        flat[_find_owner(path, scenes)].append(path)
    nested = {read_stem(inner): list_images(inner) for inner in list_folders(folder)}
    stacks = {name: sort_by_numbers(files) for name, files in flat.items()}
    return stacks | {name: files for name, files in nested.items() if files}


def _name_scene(path: Path) -> str:
    """A result that was called NAME.mask.png, as NAME.png was taken, is still of scene NAME."""
    name = read_stem(path)
    return name.removesuffix(f".{kind}") if "." in name and (kind := read_kind(path)) else name


def _find_owner(path: Path, scenes: Collection[str]) -> str:
    name = read_stem(path)
    if refocused := re.match(r"(.+?)_+refocus", name):
        return refocused[1]
    whole_stack = path.suffix.lower() in CONTAINERS | {".tif", ".tiff", ".gif"}
    if path.suffix.lower() in CONTAINERS or (whole_stack and name in scenes):
        return name
    prefixes = [name[: separator.start()] for separator in re.finditer(r"[-_ ]", name)]
    known = [prefix for prefix in prefixes if prefix in scenes]
    return (known or prefixes or [name])[-1]
