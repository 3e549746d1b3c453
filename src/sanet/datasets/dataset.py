"""A data set: scenes paired with their masks by name."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from sanet.capture.opening import add_slices
from sanet.capture.scene import Scene
from sanet.errors import Remedy, SanetError, join_names
from sanet.io.formats import STACK_SUFFIXES
from sanet.io.images import open_image
from sanet.io.text import read_text


@dataclass(frozen=True)
class Entry:
    """The files of one scene of a data set.

    Examples
    --------
    >>> entry = sanet.open_dataset("shapes/").entries[0]
    >>> entry.mask.as_posix(), len(entry.stack)
    ('shapes/masks/0.png', 5)
    """

    name: str
    image: Path | None
    """Without one, the stack is fused."""
    mask: Path | None = None
    stack: tuple[Path, ...] = ()
    depth: Path | None = None
    """A measured map, from which training simulates a stack if there is none."""

    @property
    def pictures(self) -> tuple[Path, ...]:
        """The image and the stack."""
        return (self.image, *self.stack) if self.image else self.stack

    @property
    def files(self) -> tuple[Path, ...]:
        """The image, the stack and the mask."""
        return (*self.pictures, self.mask) if self.mask else self.pictures

    def scene(self) -> Scene:
        """Open its pictures."""
        scene = Scene(self.name, trusted=True)
        if self.image:
            scene = replace(scene, image=open_image(self.image), files=(self.image,))
        return add_slices(scene, self.stack) if self.stack else scene

    def identity(self) -> str:
        """The same for a copy under any name, with any mask: a digest of its first file."""
        return hashlib.sha256(self.files[0].read_bytes()).hexdigest()[:12]

    def fingerprint(self) -> str:
        """Changes with the content of any file, and with nothing else."""
        digest = hashlib.sha256()
        for path in self.files:
            digest.update(path.read_bytes())
        return digest.hexdigest()[:24]


@dataclass(frozen=True)
class Dataset:
    """Scenes that are paired with their masks by name. `open_dataset` makes one.

    Examples
    --------
    >>> dataset = sanet.open_dataset("shapes/")
    >>> len(dataset), [entry.name for entry in dataset.only(["1", "3"])]
    (4, ['1', '3'])
    """

    name: str
    root: Path
    layout: str
    entries: tuple[Entry, ...]
    split: str | None = None
    folders: tuple[Path, ...] = ()
    stray_masks: tuple[str, ...] = ()
    """Names of masks that have no image."""
    stray_stacks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What any score on it must say, such as that its stacks are simulated."""

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def only(self, names: Iterable[str]) -> "Dataset":
        """The named scenes; each must exist."""
        known = {entry.name for entry in self}
        wanted = match_names(names, known, self.root)
        entries = tuple(entry for entry in self if entry.name in wanted)
        return replace(self, entries=entries, stray_masks=(), stray_stacks=())

    def require_masks(self) -> None:
        """Refuse a data set of which only a part could be used."""
        if unmasked := [entry.name for entry in self if not entry.mask]:
            raise SanetError(
                f"{self.root}: {len(unmasked)} of {len(self)} scenes have no mask "
                f"({join_names(unmasked)})",
                "add them",
                Remedy("name the scenes to use with", "--list"),
            )


def read_list(path: Path) -> list[str]:
    """The lines of a list file, without blank lines and # comments."""
    lines = [line.strip() for line in read_text(path).splitlines()]
    names = [line for line in lines if line and not line.startswith("#")]
    if not names:
        raise SanetError(f"{path}: names no scene", "write one scene name a line")
    return names


def match_names(lines: Iterable[str], known: set[str], where: Path) -> set[str]:
    """The scenes that a list means, whether by name, file name or path."""

    def name_in(line: str) -> str:
        line = unicodedata.normalize("NFC", line)
        path = PureWindowsPath(line.strip('"'))
        bare = path.stem if path.suffix.lower() in STACK_SUFFIXES else path.name
        return line if line in known else bare

    names = {name_in(line) for line in lines}
    if unknown := sorted(names - known):
        raise SanetError(f"{where}: has no scene {join_names(unknown)}", "correct the list")
    return names
