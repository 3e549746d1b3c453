"""The record of a result: what it is, what made it, and what we wrote.

Each result has a record file of its own, in a hidden folder beside it. So processes that share a
folder need no lock, the records move with the folder, and a picture holds nothing private.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sanet.errors import SanetError, require_known_format
from sanet.io.decoding import open_frames
from sanet.io.marks import read_mark
from sanet.results.sources import Origin, digest_value

RECORDS = ".sanet"
SUFFIX = ".record"
RECORD_FORMAT = 1
REPORT_RECORDS = ".sanet-report.json"
"""Where version 0.3.0 kept the digests of a folder's tables and figures."""
LONGEST_NAME = 255
EDITS = "edits"
"""The setting of a result that was corrected in the viewer: which stored edits made it."""
_UNREADABLE = OSError, ValueError, KeyError, TypeError

Kind = Literal[
    "fusion",
    "image",  # a data set's or the sample's all-in-focus image
    "slice",
    "label",  # a data set's mask
    "mask",
    "cutout",
    "preview",
    "autofocus",
    "depth",
    "slice-map",
    "scores",
    "report",  # a table, a figure or a page
    "model",
    "run",  # a training run's result, recipe, lists and log
]


@dataclass(frozen=True)
class Record:
    kind: Kind
    digest: str | None
    """The SHA-256 of the file. None if the scene rightly gave no such file."""
    size: int | None = None
    scene: Origin | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    set_size: int = 1
    """How many files were written as one set with it, as slices are."""

    def encode(self) -> bytes:
        scene = self.scene._asdict() if self.scene else None
        return json.dumps({"format": RECORD_FORMAT, **vars(self), "scene": scene}).encode()


def locate_record(result: Path) -> Path:
    return Path(_join_record_path(result))


def read_record(result: Path) -> Record | None:
    """The record of what we last wrote under this name. A damaged record counts as none."""
    with suppress(*_UNREADABLE), open(_join_record_path(result), "rb") as file:
        fields = json.load(file)
        require_known_format(result, fields["format"], RECORD_FORMAT)
        del fields["format"]
        scene = Origin(**fields["scene"]) if fields["scene"] else None
        return Record(**fields | {"scene": scene})
    report_records = os.path.join(os.path.dirname(result), REPORT_RECORDS)
    with suppress(*_UNREADABLE), open(report_records, "rb") as file:
        return Record("report", json.load(file)["files"][result.name])
    return None


def read_kind(path: Path) -> str | None:
    """The kind of result that a file is, edited or not; None if it is no result.

    A picture that was copied away from its record still names its kind in its Software tag.
    """
    record = read_record(path)
    if not record or not record.digest:
        return read_mark(path)
    with suppress(OSError):  # another shard may be replacing it
        if path.stat().st_size != record.size:
            return read_mark(path) or (record.kind if _may_be(path, record.kind) else None)
    return record.kind


def _may_be(path: Path, kind: Kind) -> bool:
    """A record outlives its file, and a photograph may since have taken a mask's name."""
    if kind not in ("mask", "depth", "slice-map"):
        return True
    with suppress(SanetError):
        values = open_frames(path)[0].decode(64).values[::8, ::8]
        is_grey = values.min(axis=2) == values.max(axis=2)
        return bool(is_grey.mean() > 0.5)
    return True


def _join_record_path(result: Path) -> str:
    """As text, since making a `Path` takes longer than reading the record."""
    folder, name = os.path.split(result)
    if len(os.fsencode(name + SUFFIX)) > LONGEST_NAME:
        name = digest_value(name)
    return os.path.join(folder, RECORDS, name + SUFFIX)
