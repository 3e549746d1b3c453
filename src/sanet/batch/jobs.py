"""The scenes of a batch, found but not yet read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sanet.capture.folders import list_scene_files
from sanet.capture.grouping import Grouping
from sanet.capture.opening import name_scene, open_groups, open_scene, select_slices
from sanet.capture.scene import Scene
from sanet.datasets import Dataset
from sanet.errors import SanetError
from sanet.io.views import Grid
from sanet.results.inputs import Rank, rank_path
from sanet.results.sources import locate_scene


@dataclass(frozen=True)
class Reading:
    """How every scene of a batch is read.

    Parameters
    ----------
    grid, frames, align
        As for `open_capture`.
    group : int or "auto", optional
        Splits a folder into stacks: every so many frames, or by their times and content.

    Examples
    --------
    >>> sanet.Reading(frames=range(2, 10)).align
    True
    """

    grid: Grid | None = None
    frames: range | None = None
    align: bool = True
    group: Grouping | None = None

    def settings(self) -> dict[str, Any]:
        """For a result's record."""
        return vars(self) | {"frames": self.frames and repr(self.frames)}


@dataclass(frozen=True)
class Job:
    name: str
    opener: Callable[[], Scene]
    reading: Reading
    inputs: Sequence[Path] = ()
    """The files that its results are made from."""
    files: Sequence[Path] = ()
    """Those, and the ones that they came with: a data set's mask, or the rest of a card."""
    folders: Sequence[Path] = ()
    """Those that are read whole, and so must not receive outputs."""
    named: bool = True
    """Whether the user named this very scene, and not a folder or a card that holds it."""

    @property
    def place(self) -> Path:
        """For messages."""
        return locate_scene(self.inputs) if self.inputs else Path(self.name)

    def open(self) -> Scene:
        return select_slices(self.opener(), self.reading.frames, self.reading.align)


def make_scene_jobs(path: Path, reading: Reading) -> list[Job]:
    """The one scene at `path`, or each of the stacks into which it is to be grouped."""
    whole = _make_job([path], partial(open_scene, path, grid=reading.grid), reading)
    if not reading.group:
        return [whole]
    try:
        scenes = open_groups(path, reading.group)
    except SanetError as error:
        return [replace(whole, opener=partial(_fail, error))]
    return [
        replace(
            whole, name=scene.name, opener=partial(replace, scene), inputs=scene.files, named=False
        )
        for scene in scenes
    ]


def make_pair_job(image: Path | None, stack: Path | None, reading: Reading) -> Job:
    given = [part for part in (image, stack) if part]
    return _make_job(
        given, partial(open_scene, image=image, stack=stack, grid=reading.grid), reading
    )


def make_dataset_jobs(dataset: Dataset, reading: Reading) -> list[Job]:
    """Results may go beside loose photographs, and into a folder that holds only such results."""
    folders = [] if dataset.layout == "photographs" else dataset.folders
    folders = [folder for folder in folders if rank_path(folder) < Rank.OTHER_RESULT]
    return [
        Job(entry.name, entry.scene, reading, entry.pictures, entry.files, folders)
        for entry in dataset
    ]


def _make_job(given: Sequence[Path], opener: Callable[[], Scene], reading: Reading) -> Job:
    files, folders = [], []
    for part in given:
        if part.is_file():
            files.append(part)
        elif part.is_dir():
            with suppress(SanetError, OSError):  # it is reported in its turn
                files += list_scene_files(part)
                folders.append(files[-1].parent)
    return Job(name_scene(given[0]), opener, reading, files or given, files, folders)


def _fail(error: SanetError) -> Scene:
    raise error
