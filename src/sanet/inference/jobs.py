"""The scenes of a batch, found but not yet read."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sanet.capture.grouping import Grouping
from sanet.capture.opening import (
    STACK_NAMES,
    name_of,
    narrowed,
    open_groups,
    open_scene,
    source_files,
)
from sanet.capture.scene import Scene
from sanet.datasets import Dataset
from sanet.datasets.discovery import find_datasets
from sanet.datasets.layouts import ROLES, parse_folder
from sanet.errors import SanetError
from sanet.io.names import files_in, folders_in, plain
from sanet.io.stacks import STACK_SUFFIXES
from sanet.io.views import Grid


@dataclass(frozen=True)
class Reading:
    """How every scene of a batch is read."""

    grid: Grid | None = None
    frames: range | None = None
    align: bool = True
    group: Grouping | None = None


@dataclass(frozen=True)
class Job:
    name: str
    source: Callable[[], Scene]
    files: Sequence[Path]
    folders: Sequence[Path]
    """Those that are read whole, and so must not receive outputs."""
    reading: Reading

    def open(self) -> Scene:
        return narrowed(self.source(), self.reading.frames, self.reading.align)


def scene_jobs(paths: Sequence[Path], reading: Reading) -> list[Job]:
    """One for each path, or for each of the stacks into which it is to be grouped."""
    jobs = []
    for path in paths:
        whole = Job(
            name_of(path), partial(open_scene, path, grid=reading.grid), *_sources([path]), reading
        )
        try:
            scenes = open_groups(path, reading.group) if reading.group else []
        except SanetError as error:
            jobs.append(replace(whole, source=partial(_fail, error)))
        else:
            jobs += [
                replace(whole, name=each.name, source=partial(replace, each)) for each in scenes
            ] or [whole]
    return jobs


def gathered_jobs(path: Path, reading: Reading) -> list[Job]:
    """The scenes in a data set or in a folder of scenes; or else the one scene at `path`."""
    if not path.exists():
        raise SanetError(f"{path}: no such file or folder; check the path")
    inner = folders_in(path) if path.is_dir() else []
    if any(ROLES.get(parse_folder(each.name)[1]) in ("images", "masks") for each in inner):
        return [job for each in find_datasets(path) for job in dataset_jobs(each, reading)]
    if not inner or any(plain(each.name) in STACK_NAMES for each in inner):
        return scene_jobs([path], reading)
    files = files_in(path, STACK_SUFFIXES)
    if len(files) > len(inner):  # slices, beside a folder of results
        return scene_jobs([path], reading)
    return [job for each in (*inner, *files) for job in gathered_jobs(each, reading)]


def pair_job(image: Path | None, stack: Path | None, reading: Reading) -> Job:
    given = [part for part in (image, stack) if part]
    source = partial(open_scene, image=image, stack=stack, grid=reading.grid)
    return Job(name_of(given[0]), source, *_sources(given), reading)


def dataset_jobs(dataset: Dataset, reading: Reading) -> list[Job]:
    folders = [] if dataset.layout == "photographs" else dataset.folders
    return [Job(entry.name, entry.scene, entry.files, folders, reading) for entry in dataset]


def _sources(given: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    files, folders = [part for part in given if part.is_file()], []
    for folder in filter(os.path.isdir, given):
        with suppress(SanetError, OSError):  # it is reported in its turn
            found = source_files(folder)
            files += found
            folders.append(found[-1].parent)
    return files, folders


def _fail(error: SanetError) -> Scene:
    raise error
