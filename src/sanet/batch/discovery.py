"""The one rule for which scenes a path holds. It says what it leaves out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sanet.batch.jobs import Job, Reading, dataset_jobs, scene_jobs
from sanet.capture.folders import IMAGE_NAME, STACK_NAMES
from sanet.capture.opening import name_of
from sanet.datasets.discovery import find_datasets
from sanet.datasets.layouts import ROLES, parse_folder
from sanet.errors import listing
from sanet.io.decoding import CAMERA_RAW
from sanet.io.names import files_in, folders_in, plain, scene_name
from sanet.io.stacks import STACK_SUFFIXES
from sanet.progress import log
from sanet.results.inputs import Rank, rank_of, say_left_out

RESULT_RANKS = Rank.SCENE_RESULT, Rank.OTHER_RESULT


def find_jobs(paths: Sequence[Path], reading: Reading) -> list[Job]:
    """A job for each scene at these paths.

    A file is one scene. In a folder, our own results do not count beside anything likelier.
    The folder is then the first of these that fits:

    1. one scene, if it holds `all_in_focus.*`, or more pictures than folders of pictures;
    2. a data set, if its folders are named as a data set's are;
    3. one scene, if it holds `stack/` or `views/`;
    4. a folder of scenes, each of whose files and folders is judged by this same rule.
    """
    earlier_results = _find_earlier_results(paths, grouped=bool(reading.group))
    jobs, seen = [], list(earlier_results)
    for path in paths:
        if path not in earlier_results:
            jobs += _jobs_at(path, reading, seen)
    _say_unused(seen, jobs)
    return jobs


def _jobs_at(path: Path, reading: Reading, seen: list[Path]) -> list[Job]:
    """Adds to `seen` what lies in the folders that it looks into."""
    try:
        files, folders = files_in(path, STACK_SUFFIXES), folders_in(path)
    except OSError:  # a file; or a fault, which is reported in its turn
        return scene_jobs(path, reading)
    seen += [*folders, *files]
    if not folders or any(plain(file.stem) == IMAGE_NAME for file in files):
        return scene_jobs(path, reading)
    ranks = {entry: rank_of(entry) for entry in (*folders, *files)}
    best = min(ranks.values())
    files = [file for file in files if ranks[file] == best]
    folders = [folder for folder in folders if ranks[folder] == best]
    if best == Rank.NO_PICTURE or len(files) > len(folders):
        return scene_jobs(path, reading)
    roles = {ROLES.get(parse_folder(folder.name)[1]) for folder in folders}
    if "images" in roles or {"stacks", "masks"} <= roles:
        return [job for dataset in find_datasets(path) for job in dataset_jobs(dataset, reading)]
    if not folders or any(plain(folder.name) in STACK_NAMES for folder in folders):
        return scene_jobs(path, reading)
    return [job for entry in (*folders, *files) for job in _jobs_at(entry, reading, seen)]


def _say_unused(seen: Sequence[Path], jobs: Sequence[Job]) -> None:
    used = {file for job in jobs for file in (*job.inputs, *job.files)}
    unreadable = {folder for job in jobs if not job.files for folder in job.inputs}
    for folder in {file.parent for file in used}:
        used.update([folder, *folder.parents])
    unused = [path for path in seen if path not in used and path.parent not in unreadable]
    if not unused:
        return
    developed = {(file.parent, file.stem) for file in used}
    ranks = {
        path: rank_of(path)
        for path in unused
        if not (path.suffix.lower() in CAMERA_RAW and (path.parent, path.stem) in developed)
    }
    say_left_out([path for path, rank in ranks.items() if rank in RESULT_RANKS])
    if strays := [path for path, rank in ranks.items() if rank == Rank.ORIGINAL]:
        log.info("Left out, as no part of a scene: %s", listing(strays, 3))


def _find_earlier_results(paths: Sequence[Path], grouped: bool) -> dict[Path, Rank]:
    """A wildcard names the results of an earlier run too. They are called after their scenes."""
    ranks = {path: rank_of(path) for path in paths} if len(paths) > 1 else {}
    rank_by_name: dict[str, Rank] = {}
    for path, rank in ranks.items():
        name = name_of(path)
        rank_by_name[name] = min(rank, rank_by_name.get(name, rank))
    separators = ".-" if grouped else "."  # as in fly.cutout.png, and card-IMG_0412.png
    return {
        path: rank
        for path, rank in ranks.items()
        if rank in RESULT_RANKS and _is_called_after(path, rank, rank_by_name, separators)
    }


def _is_called_after(path: Path, rank: Rank, scenes: Mapping[str, Rank], separators: str) -> bool:
    """Whether a result, or anything in a folder of results, bears a likelier scene's name."""
    name = scene_name(path)
    starts = [name[:end] for end, character in enumerate(name) if character in separators]
    if any(scenes.get(start, rank) < rank for start in (name, *starts)):
        return True
    inner = [*folders_in(path), *files_in(path, STACK_SUFFIXES)] if path.is_dir() else []
    return any(_is_called_after(entry, rank, scenes, separators) for entry in inner)
