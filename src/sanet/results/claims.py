"""The one way to write results: checked before the work, and again as they take their places."""

import hashlib
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from sanet.errors import Remedy, SanetError
from sanet.io.encoding import encode_image
from sanet.io.metadata import Metadata
from sanet.io.picture import Pixels, Raster
from sanet.io.writing import blame_path, flush, name_unfinished, remove_unfinished, rename_all
from sanet.progress import track
from sanet.results.outputs import Output, Slices
from sanet.results.records import RECORDS, Record, locate_record
from sanet.results.sources import Source

OVERWRITE = Remedy("replace it with", "--overwrite")
MANY_FILES = 1000
"""Checking fewer is not worth a progress bar."""


def claim(outputs: Sequence[Output], overwrite: bool, inputs: Iterable[Path] = ()) -> "Claim":
    """Make sure that the outputs may be written, and clear what a killed run left of them."""
    require_replaceable(outputs, overwrite, inputs)
    remove_unfinished(output.path for output in outputs)
    read_origins(outputs)
    return Claim(outputs, overwrite)


@contextmanager
def claim_report(
    folder: Path, names: Iterable[str], overwrite: bool, source: Source | None = None
) -> Iterator[dict[str, bytes]]:
    """Claim tables and figures. What is put in the dictionary, by name, is written at the end."""
    outputs = {name: Output(folder / name, "report", source) for name in names}
    contents: dict[str, bytes] = {}
    with claim(list(outputs.values()), overwrite) as files:
        yield contents
        for name, content in contents.items():
            files.write(outputs[name], content)


def read_origins(outputs: Iterable[Output]) -> None:
    """Do this before decoding, so that an input that changes meanwhile makes its results stale."""
    for output in outputs:
        if output.source:
            output.source.read_origin()


def require_replaceable(
    outputs: Sequence[Output], overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse to replace an input; and without `overwrite`, any file that has an objection."""
    existing = [(output, path) for output in outputs for path in output.list_existing()]
    if not existing:
        return
    taken = set(map(identify_file, inputs))
    for _, path in existing:
        if identify_file(path) in taken:
            raise SanetError(f"{path}: is also an input", "choose another output")
        if path.is_dir():
            raise SanetError(f"{path}: is a folder", "name a file to write")
    if overwrite:
        return
    shown = track(existing, "Checking earlier results", len(existing))
    refused = [
        (output, path, objection)
        for output, path in (shown if len(existing) > MANY_FILES else existing)
        if (objection := output.find_objection(path))
    ]
    if not refused:
        return
    _, first, objection = refused[0]
    others = f" (and {len(refused) - 1} more in the way)" if len(refused) > 1 else ""
    remedies: list[str | Remedy] = ["move it away, or choose another output"]
    if all(output.source and output.status() != "due" for output, _, _ in refused):
        remedies.append(Remedy("keep it and do the rest with", "--skip-existing"))
    remedies.append(OVERWRITE)
    raise SanetError(f"{first}: {objection}{others}", *remedies)


def identify_file(path: Path) -> object:
    """The same for all names of one file, through links and on disks that ignore case."""
    with suppress(OSError):
        status = path.stat()
        if status.st_ino:  # some network drives give every file 0
            return status.st_dev, status.st_ino
    return os.path.realpath(path).casefold()


class _Staged(NamedTuple):
    output: Output
    hidden: Path
    digest: str
    size: int


class Claim:
    """Outputs that change together or not at all.

    Within `with`, files are written under hidden names. As the block ends they take their places,
    and an earlier result goes if its output got no new file.
    """

    def __init__(self, outputs: Sequence[Output], overwrite: bool) -> None:
        self.outputs, self.overwrite = outputs, overwrite
        self._staged: dict[Path, _Staged] = {}
        self._to_delete: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            if error_type is None:
                self._commit()
        finally:
            for path in self._to_delete:
                with suppress(OSError):
                    path.unlink()

    def write(self, output: Output, content: bytes, path: Path | None = None) -> Path:
        """Returns the hidden file. `path` is the name of one of a set of `Slices`."""
        path = path or output.path
        if path in self._staged and self._staged[path].output is not output:
            raise SanetError(f"{path}: two results would be written to this one file", "rename one")
        hidden = self._write_hidden(output, content, path)
        with blame_path(path):
            flush(hidden)
        digest = hashlib.sha256(content).hexdigest()
        self._staged[path] = _Staged(output, hidden, digest, len(content))
        return hidden

    def write_image(
        self,
        output: Output,
        pixels: Pixels | Raster,
        metadata: Metadata | None = None,
        path: Path | None = None,
    ) -> None:
        """Grey, RGB or a raster, with its source's `metadata`."""
        self.write(output, encode_image(output.path, pixels, output.kind, metadata), path)

    def _commit(self) -> None:
        """Old files leave before the records change, and new ones come after.

        Wherever a kill stops that, no file has another's record, and old and new never mix.
        """
        new_paths = defaultdict(list)
        for path, staged in self._staged.items():
            new_paths[staged.output].append(path)
        # Not even `overwrite` deletes a user's file when there is nothing to put in its place.
        outputs = [
            output
            for output in self.outputs
            if new_paths[output] or not any(map(output.find_objection, output.list_existing()))
        ]
        recording, restoring = [], []
        for output in outputs:
            recording += self._stage_records(output, new_paths[output])
            restoring += self._copy_records(output)
        require_replaceable(outputs, self.overwrite)
        leaving = [
            (path, name_unfinished(output.path))
            for output in outputs
            for path in output.list_existing()
        ]
        for path, _ in leaving:
            if path in self._staged:
                with suppress(OSError):  # not every disk has modes
                    shutil.copymode(path, self._staged[path].hidden)
        arriving = [(staged.hidden, path) for path, staged in self._staged.items()]
        try:
            rename_all([*leaving, *recording, *arriving])
        except BaseException:
            for copy, record in restoring:
                with suppress(OSError):
                    copy.replace(record)
            raise
        recorded = {record for _, record in recording}
        self._to_delete += [aside for _, aside in leaving]
        self._to_delete += {locate_record(path) for path, _ in leaving} - recorded

    def _copy_records(self, output: Output) -> list[tuple[Path, Path]]:
        """Old records stay in place, where other shards read them, so a way back needs copies."""
        records = filter(Path.is_file, map(locate_record, output.list_existing()))
        return [
            (self._write_hidden(output, each.read_bytes(), output.path), each) for each in records
        ]

    def _stage_records(self, output: Output, paths: list[Path]) -> list[tuple[Path, Path]]:
        """Returns each record's hidden file, and the name that it is to take."""
        scene = output.source.read_origin() if output.source else None
        settings, records = output.recorded_settings, {}
        for path in paths:
            _, _, digest, size = self._staged[path]
            records[path] = Record(output.kind, digest, size, scene, settings, len(paths))
        if not paths and scene and not isinstance(output, Slices):
            records[output.path] = Record(output.kind, None, None, scene, settings)
        renames = [
            (self._write_hidden(output, record.encode(), path), locate_record(path))
            for path, record in records.items()
        ]
        if renames:
            _make_records_folder(output.path.parent)
        return renames

    def _write_hidden(self, output: Output, content: bytes, path: Path) -> Path:
        """Libraries encode into memory: some of their own writers overlook a disk that is full."""
        hidden = name_unfinished(output.path)
        self._to_delete.append(hidden)
        hidden.parent.mkdir(parents=True, exist_ok=True)
        with blame_path(path):
            hidden.write_bytes(content)
        return hidden


def _make_records_folder(folder: Path) -> None:
    """Whoever may write results in a shared folder must be able to record them."""
    with suppress(FileExistsError):
        (folder / RECORDS).mkdir()
        with suppress(OSError):
            shutil.copymode(folder, folder / RECORDS)
