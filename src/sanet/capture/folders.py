"""Which of a folder's files are a scene's pictures. No picture is opened beyond its header."""

from pathlib import Path

from sanet.errors import Remedy, SanetError
from sanet.io.formats import CONTAINERS, DEVELOPED, IMAGE_SUFFIXES, STACK_SUFFIXES
from sanet.io.names import list_files, list_folders, read_stem, require_file, simplify
from sanet.results.inputs import choose_likeliest
from sanet.results.records import read_kind

IMAGE_NAME = "allinfocus"
STACK_NAMES = ("stack", "views")


def list_images(folder: Path) -> list[Path]:
    """The folder's images. Raw files count only if their user has not developed them there."""
    images, raws = list_files(folder, DEVELOPED), list_files(folder, IMAGE_SUFFIXES - DEVELOPED)
    if not raws:
        return images
    developed = [path for path in images if not read_kind(path)]
    return raws if len(developed) < len(raws) / 2 else images


def list_stack_files(path: Path) -> list[Path]:
    """The files of the stack at `path`, a file or a folder, with any results among them."""
    if not path.is_dir():
        require_file(path)
        return [path]
    images, containers = list_images(path), list_files(path, CONTAINERS)
    if containers and all(read_kind(image) not in (None, "slice") for image in images):
        return containers
    if not images:
        raise SanetError(f"{path}: holds no slices", "name the folder that holds the images")
    return images


def list_scene_files(path: Path) -> list[Path]:
    """The files of the scene at `path`: its image if it has one, and then its stack's."""
    image, stack = find_parts(path)
    slices = list_stack_files(stack) if isinstance(stack, Path) else stack or []
    return [image, *slices] if image else slices


def find_parts(path: Path) -> tuple[Path | None, Path | list[Path] | None]:
    """A scene's image file, and its stack's file, folder or slices."""
    if not path.is_dir():
        return None, path
    files = list_images(path)
    named = [file for file in files if simplify(file.stem) == IMAGE_NAME]
    images = choose_likeliest(named) if len(named) > 1 else named
    if len(images) > 1:
        raise SanetError(
            f"{path}: holds {len(images)} all-in-focus images",
            "keep one",
            Remedy("choose with", "--image"),
        )
    image = images[0] if images else None
    for inner in (*list_folders(path), *list_files(path, STACK_SUFFIXES)):
        if simplify(read_stem(inner)) in STACK_NAMES and (inner.is_dir() or image):
            return image, inner
    if not files and list_folders(path) and not list_files(path, CONTAINERS):
        raise SanetError(
            f"{path}: holds folders but no slices",
            "name the scenes in it",
            Remedy("for a data set, use", "--data"),
        )
    if not image:
        return None, path
    others = [file for file in files if file != image]
    has_slices = any(read_kind(file) in (None, "slice") for file in others)
    return image, others if has_slices else None
