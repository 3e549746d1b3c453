"""The files that a piece of work is to write, and whether they are there already."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from sanet import __version__
from sanet.errors import SanetError
from sanet.io.decoding import open_frames
from sanet.io.encoding import WRITABLE
from sanet.io.marks import read_mark
from sanet.io.names import list_files
from sanet.io.writing import write_bytes
from sanet.results.records import EDITS, Kind, Record, locate_record, read_kind, read_record
from sanet.results.sources import Source, digest_file

Status = Literal["current", "edited", "outdated", "due"]
"""Made from these inputs with these settings; made so, and changed by its user since; changed by
its user, but made from other inputs or settings; or still to be made."""


@dataclass(frozen=True, eq=False)
class Output:
    """One file to write."""

    path: Path
    kind: Kind
    source: Source | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """All but the source that shapes the file, as values that JSON holds."""
    named: bool = False
    """Whether the user named this very file, which may then pass from one scene to another."""

    @cached_property
    def recorded_settings(self) -> dict[str, Any]:
        """As a record gives them back. Another version may compute otherwise."""
        return json.loads(json.dumps({"version": __version__, **self.settings}))

    def list_existing(self) -> list[Path]:
        """The files that writing it would replace."""
        return [self.path] if os.path.lexists(self.path) else []

    def status(self) -> Status:
        """Decodes no input, and reads none whose size and times are as recorded."""
        if self.list_existing():
            return self._status_of(self.path)
        record = read_record(self.path)
        rightly_absent = record and record.digest is None and self._is_current(record)
        return "current" if rightly_absent else "due"

    def find_objection(self, path: Path) -> str | None:
        """Why one of the existing files is not ours to replace; None if it is."""
        if path.is_symlink():
            return "is a link"
        status = path.stat()
        if not status.st_mode & 0o222:
            return "is read-only"
        if status.st_size == 0:
            return None
        record = read_record(path)
        if not record or not record.digest:
            if read_mark(path):
                return "has lost its record, or comes from an earlier sanet, so it may hold edits"
            return "exists, and sanet has no record of writing it"
        if digest_file(path) != record.digest:
            return "has changed since sanet wrote it"
        if record.kind != self.kind:
            return f"is another kind of result ({record.kind})"
        if self._holds_corrections(record):
            return "holds corrections that were made in the viewer"
        if not self.named and not self._is_same_scene(record):
            return "was made from another scene"
        return None

    def renew_records(self) -> None:
        """Note where a moved or copied source lies now, so that it need not be read again."""
        for path in self.list_existing():
            record = read_record(path)
            if not (self.source and record and record.scene):
                continue
            if record.scene.stamp != self.source.stamp and self.source.has_content_of(record.scene):
                renewed = replace(record, scene=self.source.read_origin())
                with suppress(OSError):  # a folder may be read-only
                    write_bytes(locate_record(path), renewed.encode())

    def _status_of(self, path: Path) -> Status:
        record = read_record(path)
        if not (record and record.digest and record.kind == self.kind and path.is_file()):
            return "due"
        # An edit that keeps the size is done as well, so the file itself need not be read.
        if self._is_current(record) and path.stat().st_size == record.size:
            return "edited" if self._holds_corrections(record) else "current"
        if not self._is_same_scene(record):
            return "due"
        digest = digest_file(path)
        if digest == record.digest and not self._holds_corrections(record):
            return "due"
        if digest != record.digest and not self._is_edit(path, digest):
            return "due"
        return "edited" if self._is_current(record) else "outdated"

    def _is_edit(self, path: Path, digest: str) -> bool:
        """Whether a changed file can be our result, and not something else under its name."""
        if self.source and digest in self.source.file_digests:
            return False
        try:
            open_frames(path)[0].decode(1)
        except SanetError:
            return False
        return read_kind(path) == self.kind

    def _is_current(self, record: Record) -> bool:
        settings = {key: value for key, value in record.settings.items() if key != EDITS}
        if (record.kind, settings) != (self.kind, self.recorded_settings):
            return False
        return bool(self.source and record.scene and self.source.has_content_of(record.scene))

    def _is_same_scene(self, record: Record) -> bool:
        if self.source and record.scene:
            return self.source.is_scene_of(record.scene)
        return True

    def _holds_corrections(self, record: Record) -> bool:
        """Whether it holds corrections from the viewer that this output would not carry on."""
        return record.settings.get(EDITS) not in (None, self.settings.get(EDITS))


@dataclass(frozen=True, eq=False)
class Slices(Output):
    """Numbered files that make one stack, and so replace an earlier set as a whole.

    `path` is the name of number 0, such as 000.png, which gives the others their form.
    """

    count: Callable[[], int] = field(kw_only=True)
    """How many numbers the set may take. It is asked only if another file might be in the way."""

    def path_of(self, number: int) -> Path:
        prefix = self.path.stem.rstrip("0")
        digits = len(self.path.stem) - len(prefix)
        return self.path.with_stem(f"{prefix}{number:0{digits}}")

    def list_existing(self) -> list[Path]:
        """The earlier set, however long, and any other file under one of the new set's names."""
        if not self.path.parent.is_dir():
            return []
        return [path for path in list_files(self.path.parent, WRITABLE) if self._replaces(path)]

    def status(self) -> Status:
        """One slice that is missing or due makes the whole set due, so two runs never mix."""
        statuses = {path: self._status_of(path) for path in self.list_existing()}
        if not statuses or "due" in statuses.values():
            return "due"
        for record in map(read_record, statuses):
            if not record or record.set_size != len(statuses):
                return "due"
        if "outdated" in statuses.values():
            return "outdated"
        return "edited" if "edited" in statuses.values() else "current"

    def _replaces(self, path: Path) -> bool:
        digits = re.search(r"\d+$", path.stem)
        if not digits:
            return False
        number = int(digits[0])
        if path.stem == self.path_of(number).stem and read_kind(path) == self.kind:
            return True
        return path == self.path_of(number) and number < self.count()
