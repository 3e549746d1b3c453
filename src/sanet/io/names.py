"""What file names say: which files count, and in what order."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sanet.errors import SanetError

_NUMBER = re.compile(r"([-+]?\d+(?:\.\d+)?)")


def simplify(name: str) -> str:
    """A name without regard to case, spaces, dashes and underscores."""
    return re.sub(r"[\s_-]", "", name).casefold()


def read_stem(path: Path) -> str:
    """The stem, spelled the same whichever system wrote its accents."""
    return unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem)


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The folder's visible files of these types, in numeric order."""
    return sort_by_numbers(
        folder / entry.name
        for entry in _list_visible(folder)
        if os.path.splitext(entry.name)[1].lower() in suffixes and not entry.is_dir()
    )


def list_folders(folder: Path) -> list[Path]:
    return sort_by_numbers(folder / entry.name for entry in _list_visible(folder) if entry.is_dir())


def sort_by_numbers(paths: Iterable[Path]) -> list[Path]:
    """Sort by the numbers in the names, with signs and decimals.

    A dash is a sign where it cannot be a separator: at the start, after another separator, or
    where a sibling has the same text before its number and no dash.
    """
    parts = {path: _NUMBER.split(path.stem.casefold()) for path in paths}
    undashed = {
        (column, pieces[column - 1])
        for pieces in parts.values()
        for column in range(1, len(pieces), 2)
        if not pieces[column].startswith("-")
    }

    def key(path: Path) -> tuple[list[tuple[str, float]], str]:
        pieces, pairs = parts[path], []
        for column in range(1, len(pieces), 2):
            text, number = pieces[column - 1], float(pieces[column])
            leads = (column == 1 and not text) or text.endswith(tuple("_ =(-"))
            pairs.append((text, number if leads or (column, text) in undashed else abs(number)))
        return [*pairs, (pieces[-1], -float("inf"))], path.name

    return sorted(parts, key=key)


def as_grid(paths: Sequence[Path]) -> list[list[int]] | None:
    """Rows of indices into `paths`, if the last two numbers of the names form a whole grid."""
    cells = {tuple(map(int, re.findall(r"\d+", path.stem)[-2:])): n for n, path in enumerate(paths)}
    if len(cells) < len(paths) or any(len(cell) < 2 for cell in cells):
        return None
    if all(re.search(r"\d\.\d+$", path.stem) for path in paths):
        return None  # focus distances such as 1.0, 1.5, 2.0, 2.5
    rows, columns = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
    if min(len(rows), len(columns)) < 2 or len(rows) * len(columns) != len(cells):
        return None
    return [[cells[row, column] for column in columns] for row in rows]


def is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _list_visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [entry for entry in entries if is_visible(entry.name)]


def require_folder(path: Path) -> None:
    if not path.is_dir():
        raise SanetError(f"{path}: no such folder", "check the path")


def require_file(path: Path) -> None:
    if not path.exists():
        raise SanetError(f"{path}: no such file or folder", "check the path")
    if not path.is_file():
        raise SanetError(f"{path}: is not a file", "name the file itself")
    if path.stat().st_size == 0:
        raise SanetError(f"{path}: the file is empty", "copy or export it again")
