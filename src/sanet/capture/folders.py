"""Which of a folder's files are a scene's pictures. No picture is opened beyond its header."""

from pathlib import Path

from sanet.errors import SanetError
from sanet.io.formats import CONTAINERS, DEVELOPED, IMAGE_SUFFIXES, STACK_SUFFIXES
from sanet.io.names import files_in, folders_in, plain, require_file, scene_name
from sanet.results.inputs import choose_likeliest
from sanet.results.records import kind_of

IMAGE_NAME = "allinfocus"
STACK_NAMES = ("stack", "views")


def image_files(folder: Path) -> list[Path]:
    """The folder's images. Raw files count only if their user has not developed them there."""
    images, raws = files_in(folder, DEVELOPED), files_in(folder, IMAGE_SUFFIXES - DEVELOPED)
    if not raws:
        return images
    developed = [path for path in images if not kind_of(path)]
    return raws if len(developed) < len(raws) / 2 else images


def stack_files(path: Path) -> list[Path]:
    """The files of the stack at `path`, a file or a folder, with any results among them."""
    if not path.is_dir():
        require_file(path)
        return [path]
    images, containers = image_files(path), files_in(path, CONTAINERS)
    if containers and all(kind_of(image) not in (None, "slice") for image in images):
        return containers
    if not images:
        raise SanetError(f"{path}: holds no slices; name the folder that holds the images")
    return images


def source_files(path: Path) -> list[Path]:
    """The files of the scene at `path`: its image if it has one, and then its stack's."""
    image, stack = find_parts(path)
    slices = stack_files(stack) if isinstance(stack, Path) else stack or []
    return [image, *slices] if image else slices


def find_parts(path: Path) -> tuple[Path | None, Path | list[Path] | None]:
    """A scene's image file, and its stack's file, folder or slices."""
    if not path.is_dir():
        return None, path
    files = image_files(path)
    named = [file for file in files if plain(file.stem) == IMAGE_NAME]
    images = choose_likeliest(named) if len(named) > 1 else named
    if len(images) > 1:
        raise SanetError(
            f"{path}: holds {len(images)} all-in-focus images; keep one; or choose with --image"
        )
    image = images[0] if images else None
    for inner in (*folders_in(path), *files_in(path, STACK_SUFFIXES)):
        if plain(scene_name(inner)) in STACK_NAMES and (inner.is_dir() or image):
            return image, inner
    if not files and folders_in(path) and not files_in(path, CONTAINERS):
        raise SanetError(
            f"{path}: holds folders but no slices; name the scenes in it; "
            "or, for a data set, use --data"
        )
    if not image:
        return None, path
    others = [file for file in files if file != image]
    has_slices = any(kind_of(file) in (None, "slice") for file in others)
    return image, others if has_slices else None
