"""The files that a result is made from, known without decoding them."""

import hashlib
import os
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple


class Origin(NamedTuple):
    """A `Source` as it was when it was read. These are digests, which give no path away."""

    place: str
    stamp: str
    content: str


@dataclass(frozen=True)
class Source:
    """A scene's files. Each digest is taken once, so make a new source for each run."""

    name: str
    pictures: Sequence[Path]
    others: Sequence[Path] = ()
    """Further files that shape a result, such as a mask or a depth map."""

    @property
    def files(self) -> list[Path]:
        return [*self.pictures, *self.others]

    @cached_property
    def place(self) -> str:
        """A digest of where the scene lies."""
        if not self.pictures:
            return digest_value(self.name)
        place = locate_scene(self.pictures)
        # A file that is a link, as data managers make them, points elsewhere after each change.
        real = os.path.realpath(place) if len(self.pictures) > 1 else _resolve_folder(place)
        return digest_value([self.name, os.path.normcase(real)])

    @cached_property
    def stamp(self) -> str:
        """While this digest of sizes and times stays the same, the files need not be read."""
        return digest_value([self.place, *((file.name, _read_stamp(file)) for file in self.files)])

    @cached_property
    def file_digests(self) -> list[str | None]:
        """None stands for a file that cannot be read."""
        return [_digest_input(file.absolute(), _read_stamp(file)) for file in self.files]

    @cached_property
    def content(self) -> str:
        """A digest of the files' bytes, and of their names, which give the slices their order."""
        names = [unicodedata.normalize("NFC", file.name) for file in self.files]
        return digest_value([names, self.file_digests])

    def read_origin(self) -> Origin:
        """The first call fixes it."""
        return Origin(self.place, self.stamp, self.content)

    def has_content_of(self, origin: Origin) -> bool:
        return origin.stamp == self.stamp or origin.content == self.content

    def is_scene_of(self, origin: Origin) -> bool:
        """A scene stays itself when it is shot again in its place, and when it is moved."""
        return origin.place == self.place or self.has_content_of(origin)


def locate_scene(pictures: Sequence[Path]) -> Path:
    """Where a scene lies: its one file, or its slices' folder."""
    return pictures[0] if len(pictures) == 1 else pictures[-1].parent


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_value(value: object) -> str:
    """For numbers, texts, and lists and tuples of them."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


def _resolve_folder(file: Path) -> str:
    return os.path.join(os.path.realpath(file.parent), file.name)


def _read_stamp(path: Path) -> tuple[int, ...]:
    """A copy can keep the time of modification, but not the time of change."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()


@lru_cache(1024)
def _digest_input(path: Path, stamp: tuple[int, ...]) -> str | None:
    """Remembered under the file's stamp, as one video may hold many scenes."""
    with suppress(OSError):  # it is reported when the scene is read
        return digest_file(path) if path.is_file() else None
    return None
