"""What an output option names, a file or a folder, and what each scene's file is then called."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from sanet.errors import SanetError
from sanet.io.formats import IMAGE_SUFFIXES
from sanet.results.claims import identify_file
from sanet.results.records import Kind, read_kind
from sanet.results.sources import Source

_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{2,3}")
"""As .psd and .jp2 are, and .v2 and .2027 are not."""


@dataclass(frozen=True)
class Target:
    path: Path
    is_file: bool = False

    @classmethod
    def parse(cls, text: str) -> "Target":
        """A file if it ends as a file's name does; a folder if it is one, or ends in a slash."""
        path = Path(text)
        if text.endswith(("/", os.sep)) or path.is_dir():
            return cls(path)
        suffix = path.suffix.lower()
        return cls(path, suffix in IMAGE_SUFFIXES or bool(_FILE_SUFFIX.fullmatch(suffix)))

    @property
    def folder(self) -> Path:
        """The one that receives the files."""
        return self.path.parent if self.is_file else self.path

    def require_fitting(self, scenes: int, suffixes: Collection[str]) -> None:
        """It must be a folder, or a file of one of these types for a single scene."""
        if not self.is_file:
            self.require_folder()
        elif self.path.suffix.lower() not in suffixes:
            raise SanetError(
                f"{self.path}: cannot be written in this format",
                f"end the name in {' or '.join(suffixes)}",
                "for a folder, in a slash",
            )
        elif scenes > 1:
            raise SanetError(f"{self.path}: is one file, for {scenes} scenes", "name a folder")

    def require_folder(self) -> None:
        if self.path.is_file():
            raise SanetError(f"{self.path}: is a file", "name a folder")
        if self.is_file:
            raise SanetError(
                f"{self.path}: is named as a file, and a folder is needed", "end it in a slash"
            )

    def name_results(
        self, kind: Kind, sources: Sequence[Source], suffixes: Sequence[str], long: bool = False
    ) -> list[Path]:
        """Each scene's file: in a folder NAME.png, or the `long` NAME.mask.png.

        The long names serve the whole batch as soon as one short name is taken, by its photograph
        or by another kind of result. A result that is there already keeps its name.
        """
        if self.is_file:
            return [self.path for _ in sources]
        shorts, longs, holders = [], [], []
        for source, suffix in zip(sources, suffixes, strict=True):
            shorts.append(self.path / f"{source.name}{suffix}")
            longs.append(self.path / f"{source.name}.{kind}{suffix}")
            holders.append(_find_holder(shorts[-1], source))
        crowded = any(holder not in (None, kind) for holder in holders)
        if not (
            long or crowded or any(path.exists() and read_kind(path) == kind for path in longs)
        ):
            return shorts
        return [
            short if holder == kind and not long else longer
            for short, longer, holder in zip(shorts, longs, holders, strict=True)
        ]


def _find_holder(path: Path, source: Source) -> str | None:
    """What lies under a name: the scene's own "input", a kind of result, or neither."""
    if not path.exists():
        return None
    namesakes = [file for file in source.files if file.name.casefold() == path.name.casefold()]
    if namesakes and identify_file(path) in map(identify_file, namesakes):
        return "input"
    return read_kind(path)
