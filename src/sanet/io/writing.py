"""Files that no reader meets half written, and names under which they may be written."""

import hashlib
import os
import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sanet.errors import SanetError

UNFINISHED = ".unfinished-"
ABANDONED_AFTER = 7 * 24 * 3600
"""In seconds. No run keeps a file unfinished for so long."""


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = name_unfinished(path)
    try:
        with blame_path(path):
            yield unfinished
            unfinished.replace(path)
    finally:
        with suppress(OSError):
            unfinished.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    """For sanet's own state. Results are written through `sanet.results.claims`."""
    with write_atomically(path) as unfinished:
        unfinished.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, encode_text(text))


def encode_text(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def flush(path: Path) -> None:
    """Make the disk hold the file, or a power cut could leave zeros under a finished name."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def rename_all(renames: Sequence[tuple[Path, Path]]) -> None:
    """Give each file its new name, in order. If that fails or is interrupted, all go back."""
    begun = []
    try:
        for source, target in renames:
            begun.append((source, target))
            with blame_path(source if target.name.startswith(UNFINISHED) else target):
                source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                with suppress(OSError):
                    target.replace(source)
        raise


def name_unfinished(path: Path) -> Path:
    """A new hidden name beside `path`, from which `remove_unfinished` can tell whose it is."""
    writer = f"{os.getpid()}-{secrets.token_hex(4)}"
    return path.with_name(f"{UNFINISHED}{writer}-{_digest_name(path)}{path.suffix}")


def remove_unfinished(paths: Iterable[Path]) -> None:
    """Delete what killed runs left of these files. Other shards may be writing the rest."""
    tags = defaultdict(set)
    for path in paths:
        tags[path.parent].add(_digest_name(path))
    for folder, own_tags in tags.items():
        for leftover in folder.glob(f"{UNFINISHED}*"):
            with suppress(OSError):
                age = time.time() - leftover.lstat().st_ctime
                if leftover.stem.rpartition("-")[2] in own_tags or age > ABANDONED_AFTER:
                    leftover.unlink()


@contextmanager
def blame_path(path: Path) -> Iterator[None]:
    """An error of the disk names `path`, and not a hidden file that stands in for it."""
    try:
        yield
    except OSError as error:
        if error.filename not in (None, str(path)) and UNFINISHED not in str(error.filename):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


def require_suffix(path: Path, suffixes: Iterable[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise SanetError(f"{path}: the output's name must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise SanetError(f"{path}: is a folder", "name a file to write")


def require_outside(outputs: Iterable[Path], folders: Iterable[Path]) -> None:
    """Other programs would read a file that lies among slices as one of them."""
    inputs = {folder.resolve(): folder for folder in set(folders)}
    for output in outputs:
        place = output.resolve()
        for folder in (place, *place.parents):
            if folder in inputs:
                raise SanetError(
                    f"{output}: lies in the input folder {inputs[folder]}", "write it elsewhere"
                )


def _digest_name(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
