"""A folder's record of the tables and figures that we wrote there.

CSV has no room for our mark, and a table that its user has edited is no longer ours.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sanet.errors import require_known_format, unreadable
from sanet.io.writing import require_replaceable, write_text

MANIFEST = ".sanet-report.json"
MANIFEST_FORMAT = 1


@contextmanager
def claimed(folder: Path, names: Iterable[str], overwrite: bool) -> Iterator[None]:
    """Makes sure that these files may be written, and afterwards records those that were."""
    paths, known = [folder / name for name in names], _recorded(folder / MANIFEST)
    before = _digests(paths)
    require_replaceable(
        paths, overwrite, is_ours=lambda path: known.get(path.name) == before[path.name]
    )
    try:
        yield
        before = {}  # all are ours now, also any that came out as they were
    finally:
        if written := dict(_digests(paths).items() - before.items()):
            record = {"format": MANIFEST_FORMAT, "files": known | written}
            write_text(folder / MANIFEST, json.dumps(record, indent=1, sort_keys=True))


def _recorded(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    with unreadable(path, "delete it"):
        record = json.loads(path.read_bytes())
        require_known_format(path, record["format"], MANIFEST_FORMAT)
        return record["files"]


def _digests(paths: Iterable[Path]) -> dict[str, str]:
    return {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.is_file()
    }
