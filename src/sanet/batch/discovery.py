"""The one rule for which scenes a path holds. It says what it leaves out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sanet.batch.jobs import Job, Reading, make_dataset_jobs, make_scene_jobs
from sanet.batch.wildcards import find_bycatch
from sanet.capture.folders import IMAGE_NAME, STACK_NAMES
from sanet.datasets.discovery import find_datasets
from sanet.datasets.layouts import ROLES, parse_folder
from sanet.errors import join_names
from sanet.io.formats import CAMERA_RAW, STACK_SUFFIXES
from sanet.io.names import list_files, list_folders, simplify
from sanet.progress import log
from sanet.results.inputs import RESULT_RANKS, Rank, rank_path, say_left_out
from sanet.results.records import RECORDS


def find_jobs(
    paths: Sequence[Path],
    reading: Reading,
    output_folders: Collection[Path] = (),
    with_results: bool = False,
) -> list[Job]:
    """A job for each scene at these paths.

    A file is one scene. A folder is the first of these that fits:

    1. one scene, if it holds `all_in_focus.*`, or more pictures than folders of pictures;
    2. a data set, if its folders are named as a data set's are;
    3. one scene, if it holds `stack/` or `views/`;
    4. a folder of scenes, each of whose files and folders is judged by this same rule.

    The `output_folders` do not count. Nor do our own results beside anything likelier, unless the
    search is `with_results`.
    """
    search = _Search(reading, {folder.resolve() for folder in output_folders}, with_results)
    unmeant = set()
    if len(paths) > 1:
        ranks = {path: search.rank(path) for path in paths}
        unmeant = find_bycatch(ranks, grouped=bool(reading.group))
        unmeant |= set(filter(search.is_output, paths))
    jobs = [job for path in paths if path not in unmeant for job in search.find(path)]
    search.say_unused([path for path in paths if path in unmeant], jobs)
    return jobs


@dataclass
class _Search:
    reading: Reading
    output_folders: set[Path]
    with_results: bool
    seen: list[Path] = field(default_factory=list)
    """What lies in the folders that it has looked into."""

    def find(self, path: Path) -> list[Job]:
        try:
            files, folders = list_files(path, STACK_SUFFIXES), list_folders(path)
        except OSError:  # a file; or a fault, which is reported in its turn
            return make_scene_jobs(path, self.reading)
        self.seen += [*folders, *files]
        # Without subfolders there is no choice, and no picture need be looked at.
        entries = self._keep_likeliest([*folders, *files]) if folders else []
        inner = [folder for folder in folders if folder in entries]
        has_image = any(simplify(file.stem) == IMAGE_NAME for file in files)
        if has_image or not inner or len(entries) - len(inner) > len(inner):
            return make_scene_jobs(path, self.reading)
        if _is_dataset(folders, inner):
            datasets = find_datasets(path)
            jobs = [job for dataset in datasets for job in make_dataset_jobs(dataset, self.reading)]
        elif any(simplify(folder.name) in STACK_NAMES for folder in inner):
            return make_scene_jobs(path, self.reading)
        else:
            jobs = [job for entry in entries for job in self.find(entry)]
        return [replace(job, named=False) for job in jobs]

    def rank(self, path: Path) -> Rank:
        if self.is_output(path):
            return Rank.OTHER_RESULT
        rank = rank_path(path)
        return Rank.ORIGINAL if self.with_results and rank in RESULT_RANKS else rank

    def is_output(self, path: Path) -> bool:
        """Whether it is an output folder and nothing more: neither a sweep, nor the home of any."""
        if not path.is_dir() or path.resolve() not in self.output_folders:
            return False
        if (path / RECORDS).is_dir():  # its loose pictures may be a user's copies of results
            return Rank.ORIGINAL not in map(rank_path, list_folders(path))
        return rank_path(path) != Rank.ORIGINAL

    def say_unused(self, unmeant: Sequence[Path], jobs: Sequence[Job]) -> None:
        used = {file for job in jobs for file in (*job.inputs, *job.files)}
        for folder in {file.parent for file in used}:
            used.update([folder, *folder.parents])
        unreadable = {folder for job in jobs if not job.files for folder in job.inputs}
        developed = {(file.parent, file.stem) for file in used}
        ranks = {}
        for path in (*unmeant, *self.seen):
            is_twin = path.suffix.lower() in CAMERA_RAW and (path.parent, path.stem) in developed
            if not (path in used or path.parent in unreadable or is_twin):
                ranks[path] = self.rank(path)
        say_left_out([path for path, rank in ranks.items() if rank in RESULT_RANKS])
        if strays := [path for path, rank in ranks.items() if rank == Rank.ORIGINAL]:
            log.info(
                "Left out, as no part of a scene: %s; name it to use it", join_names(strays, 3)
            )

    def _keep_likeliest(self, entries: Sequence[Path]) -> list[Path]:
        ranks = {entry: self.rank(entry) for entry in entries}
        best = min(ranks.values())
        if best == Rank.NO_PICTURE:
            return []
        return [entry for entry in entries if ranks[entry] == best]


def _is_dataset(folders: Sequence[Path], likeliest: Sequence[Path]) -> bool:
    """Some of its folders may hold our results, as fusions beside a user's masks do."""
    roles = {folder: ROLES.get(parse_folder(folder.name)[1]) for folder in folders}
    found = set(roles.values())
    is_laid_out = "images" in found or {"stacks", "masks"} <= found
    return is_laid_out and any(roles[folder] for folder in likeliest)
