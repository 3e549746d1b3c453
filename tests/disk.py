"""What lies on the disk, what users do to it, and how it fails."""

import errno
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from PIL import Image, PngImagePlugin


def contents(folder="."):
    """Every file's bytes, hidden ones too."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def visible(folder):
    """The bytes of the files that a user sees, by their names within the folder."""
    files = {path.relative_to(folder): content for path, content in contents(folder).items()}
    return {
        path.as_posix(): content
        for path, content in files.items()
        if not any(part.startswith(".") for part in path.parts)
    }


def paint(path, level=77):
    """Retouch a PNG as an editor does that keeps its Software tag. Returns the new bytes."""
    with Image.open(path) as image:
        image.load()
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Software", image.info.get("Software", ""))
    image.paste(Image.new("L", (5, 5), level).convert(image.mode))
    image.save(path, pnginfo=tags)
    return Path(path).read_bytes()


class Killed(BaseException):
    """Stands in for the end of a process: nothing that follows it reaches the disk."""


@contextmanager
def failing(step, fault):
    """The write, rename or deletion of this number meets "ctrl-c", a "full disk" or a "kill"."""
    steps = []

    def guarded(operation):
        def run(path, *arguments, **options):
            steps.append(path)
            if fault == "kill" and len(steps) > step:
                raise Killed
            if len(steps) - 1 == step and operation.__name__ != "unlink":
                full = OSError(errno.ENOSPC, "No space left on device")
                raise KeyboardInterrupt if fault == "ctrl-c" else full
            return operation(path, *arguments, **options)

        return run

    names = "write_bytes", "replace", "unlink"
    with patch.multiple(Path, **{name: guarded(getattr(Path, name)) for name in names}):
        yield steps
