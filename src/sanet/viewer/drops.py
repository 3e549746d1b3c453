"""Files that are dropped on the page. A browser gives no paths, so we keep copies."""

import json
import secrets
import shutil
from collections.abc import AsyncIterable
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated

from pydantic import Field, NonNegativeInt

from sanet.batch.discovery import find_jobs
from sanet.batch.jobs import Job, Reading
from sanet.errors import SanetError, blame_file, require_known_format
from sanet.io.formats import STACK_SUFFIXES
from sanet.io.names import list_files, list_folders
from sanet.io.writing import write_atomically, write_text
from sanet.models.settings import Settings

DROP_FORMAT = 1
MOST_FILES, MOST_BYTES = 5000, 8 * 2**30
RECORD = ".drop.json"


class Announced(Settings):
    path: Annotated[str, Field(max_length=1000)]
    size: NonNegativeInt


class Drop(Settings):
    files: list[Announced]
    separate: bool = False
    """Whether each file is a scene of its own."""


class Drops:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._arriving: dict[str, Drop] = {}

    def list_kept(self) -> list[Job]:
        """Those of earlier visits too, the oldest first."""
        records = sorted(self.folder.glob(f"*/{RECORD}"), key=lambda path: path.stat().st_mtime)
        return [job for record in records for job in _find_dropped_jobs(record.parent)]

    def announce(self, drop: Drop) -> str:
        """Refuses before a byte is sent."""
        if not drop.files:
            raise SanetError("none of these files is a picture, a stack or a video", "drop others")
        if len(drop.files) > MOST_FILES or sum(each.size for each in drop.files) > MOST_BYTES:
            raise SanetError(
                f"one drop may hold {MOST_FILES:,} files and {MOST_BYTES // 2**30} GiB",
                "give larger folders to the command, which reads them where they are",
            )
        for each in drop.files:
            form = PureWindowsPath(each.path)
            if form.anchor or ".." in form.parts or form.suffix.lower() not in STACK_SUFFIXES:
                raise SanetError(f"{each.path}: is not the name of a picture", "rename it")
        if len({each.path.casefold() for each in drop.files}) < len(drop.files):
            raise SanetError("two of these files have one name", "drop their folders")
        key = secrets.token_hex(8)
        self._arriving[key] = drop
        return key

    async def receive(self, key: str, number: int, chunks: AsyncIterable[bytes]) -> None:
        files = self._drop(key).files
        if not 0 <= number < len(files):
            raise SanetError("this file was not announced", "drop the files again")
        await store(chunks, self._place(key, files[number]), files[number].size)

    def finish(self, key: str) -> list[Job]:
        drop = self._drop(key)
        for each in drop.files:
            place = self._place(key, each)
            if not place.is_file() or place.stat().st_size != each.size:
                raise SanetError(f"{each.path}: did not arrive whole", "drop it again")
        record = {"format": DROP_FORMAT, "separate": drop.separate}
        write_text(self.folder / key / RECORD, json.dumps(record))
        jobs = _find_dropped_jobs(self.folder / key)
        del self._arriving[key]
        return jobs

    def abandon(self, key: str | None = None) -> None:
        """One unfinished drop, or all."""
        for each in [each for each in self._arriving if key in (None, each)]:
            del self._arriving[each]
            shutil.rmtree(self.folder / each, ignore_errors=True)

    def remove(self, job: Job) -> None:
        for file in job.files:
            file.unlink(missing_ok=True)
            for folder in file.parents:
                if folder == self.folder or any(folder.glob("[!.]*")):
                    break
                shutil.rmtree(folder)

    def _drop(self, key: str) -> Drop:
        if key not in self._arriving:
            raise SanetError("this drop has ended", "drop the files again")
        return self._arriving[key]

    def _place(self, key: str, file: Announced) -> Path:
        return self.folder.joinpath(key, *PurePosixPath(file.path).parts)


async def store(chunks: AsyncIterable[bytes], path: Path, most: int) -> None:
    with write_atomically(path) as unfinished, unfinished.open("wb") as file:
        async for chunk in chunks:
            if file.tell() + len(chunk) > most:
                raise SanetError(
                    f"{path.name}: is larger than {most:,} bytes", "give a smaller one"
                )
            file.write(chunk)


def _find_dropped_jobs(folder: Path) -> list[Job]:
    with blame_file(folder / RECORD, "delete its folder"):
        record = json.loads((folder / RECORD).read_bytes())
        require_known_format(folder, record["format"], DROP_FORMAT)
    paths = [*list_folders(folder), *list_files(folder, STACK_SUFFIXES)]
    if record["separate"]:
        inner = [folder, *list_folders(folder)]
        paths = [file for each in inner for file in list_files(each, STACK_SUFFIXES)]
    # Each file was chosen and copied here, so a result among them is meant as a scene.
    return [job for path in paths for job in find_jobs([path], Reading(), with_results=True)]
