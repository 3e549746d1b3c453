"""Find the data sets and splits in a folder."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from sanet.capture.folders import list_images
from sanet.datasets import layouts
from sanet.datasets.dataset import Dataset, Entry, read_list
from sanet.datasets.pairing import index_images, index_maps, index_stacks
from sanet.errors import Remedy, SanetError, join_names
from sanet.io.formats import IMAGE_SUFFIXES
from sanet.io.names import list_files, list_folders
from sanet.io.text import read_text
from sanet.progress import log
from sanet.results.inputs import (
    Rank,
    choose_images,
    choose_photographs,
    choose_truths,
    rank_path,
    say_left_out,
)
from sanet.results.records import read_kind

SIMULATION_RECORD = "simulated.json"
SIMULATED = "simulated stacks"
DRAWN = "a drawn split, not the published one"
PREDICTED = "of the masks began as sanet's predictions"
_DEPTH = 3


@dataclass(frozen=True)
class Folders:
    """A data set's folders, for when their names are none that sanet knows.

    Parameters
    ----------
    images, masks, stacks : str or Path, optional
        Each is absolute, or lies within the data set.

    Examples
    --------
    >>> folders = sanet.Folders(masks="maps/Theirs/shapes")
    >>> sanet.open_dataset("shapes/", folders=folders).entries[0].mask.as_posix()
    'maps/Theirs/shapes/0.png'
    """

    images: str | Path | None = None
    masks: str | Path | None = None
    stacks: str | Path | None = None


def open_dataset(
    path: str | Path,
    split: str | None = None,
    scenes: str | Path | None = None,
    folders: Folders | None = None,
) -> Dataset:
    """Open a data set as it was downloaded.

    Parameters
    ----------
    path : str or Path
        Its folder. A folder of single photographs is a data set too.
    split : str, optional
        "train", "validation" or "test". Where there are splits, the default is the test.
    scenes : str or Path, optional
        A text file that names the scenes to use, one a line.
    folders : Folders, optional

    Returns
    -------
    Dataset

    Raises
    ------
    SanetError
        If the folder holds no known layout, several data sets, or not that split or those scenes.

    Examples
    --------
    >>> dataset = sanet.open_dataset("shapes/")
    >>> dataset.name, dataset.layout
    ('shapes', 'plain')
    """
    found = choose_split(find_datasets(path, folders, own_lists=not scenes), split, "test")
    if len(found) > 1:
        roots = join_names([dataset.root for dataset in found])
        raise SanetError(f"{path}: holds several data sets ({roots})", "name one of them")
    return apply_list(found[0], Path(scenes)) if scenes else found[0]


def find_datasets(
    path: str | Path, folders: Folders | None = None, own_lists: bool = True
) -> list[Dataset]:
    """Every data set and split at or below `path`; a folder of photographs is one too."""
    root = Path(path)
    if not root.is_dir():
        raise SanetError(f"{root}: no such folder", "a data set is a folder")
    named = {
        role: root / folder if (root / folder).exists() else Path(folder)
        for role, folder in vars(folders or Folders()).items()
        if folder
    }
    found = _search(root, layouts.match_split(root.absolute().name), named, 0 if named else _DEPTH)
    found = found if named else _drop_results(found, root)
    if not found and any(path.suffix.lower() in IMAGE_SUFFIXES for path in root.glob("[!.]*")):
        found = [_open_photographs(root, named)]
    if not found:
        raise SanetError(
            f"{root}: holds no known layout",
            "call its folders images, masks and stacks",
            Remedy("name its images with", "--images"),
            Remedy("its masks with", "--masks"),
            Remedy("its stacks with", "--stacks"),
        )
    return [
        part for dataset in found for part in (_split_by_lists(dataset) if own_lists else [dataset])
    ]


def choose_split(datasets: list[Dataset], split: str | None, usual: str) -> list[Dataset]:
    """Those of `split`; or, if none is asked for, of the usual split where there is a choice."""
    if split is None and len(datasets) == 1:
        return datasets
    wanted = (layouts.match_split(split) or split) if split else usual
    chosen = [part for part in datasets if part.split == wanted or not (split or part.split)]
    if not chosen:
        splits = join_names(sorted({part.split or "none" for part in datasets}))
        raise SanetError(f"{datasets[0].root}: has no {wanted} split (it has: {splits})")
    return chosen


def apply_list(dataset: Dataset, list_file: Path) -> Dataset:
    part = dataset.only(read_list(list_file))
    drawn = DRAWN in read_text(list_file)
    return replace(part, notes=(*part.notes, DRAWN)) if drawn else part


def read_notes(root: Path) -> tuple[str, ...]:
    return (SIMULATED,) if (root / SIMULATION_RECORD).exists() else ()


def _drop_results(found: list[Dataset], root: Path) -> list[Dataset]:
    """Leave out the data sets that we wrote, if a user's own data sets or photographs are here.

    One in a folder such as train/ stays, as its user has given it its place.
    """
    ours = [
        dataset
        for dataset in found
        if not dataset.split and Rank.ORIGINAL not in map(rank_path, dataset.folders)
    ]
    theirs = [dataset for dataset in found if dataset not in ours]
    if not ours or not (theirs or Rank.ORIGINAL in map(rank_path, list_images(root))):
        return found
    say_left_out([folder for dataset in ours for folder in dataset.folders])
    return theirs


def _open_photographs(root: Path, named: dict[str, Path]) -> Dataset:
    """Each picture in the folder is a scene, and its subfolders take no part."""
    given = {folder.resolve() for folder in named.values()}
    inner = [folder for folder in list_folders(root) if folder.resolve() not in given]
    if strays := [folder for folder in inner if rank_path(folder) == Rank.ORIGINAL]:
        log.info("Left out, as folders among photographs: %s", join_names(strays, 3))
    return replace(_pair_files(root, None, {"images": root}, named), layout="photographs")


def _search(folder: Path, split: str | None, named: dict[str, Path], depth: int) -> list[Dataset]:
    children = list_folders(folder)
    roles: dict[str | None, dict[str, Path]] = defaultdict(dict)
    # Where a pack has slices both as pictures and as .mat, the pictures are the originals.
    for child in sorted(children, key=lambda child: "original" not in child.name):
        prefix, name = layouts.parse_folder(child.name)
        if name in layouts.ROLES:
            roles[prefix or split].setdefault(layouts.ROLES[name], child)
    if named.keys() & {"images"} or ("stacks" in named and "images" not in roles[split]):
        return [_pair_files(folder, split, roles[split], named)]
    here = [
        _pair_files(folder, key, role, named)
        for key, role in roles.items()
        if role.keys() & {"images", "stacks"}
    ]
    if here or not depth:
        return here
    return [
        dataset
        for child in children
        for dataset in _search(child, layouts.match_split(child.name) or split, named, depth - 1)
    ]


def _pair_files(
    root: Path, split: str | None, found: dict[str, Path], named: dict[str, Path]
) -> Dataset:
    """From its folders by their roles: those that we `found`, and those that were `named`."""
    folders = found | named
    images, masks = {}, {}
    if folders.get("images") == root:
        images = index_images(root, choose_photographs)
    elif "images" in folders:
        images = index_images(folders["images"], choose_images)
    if "masks" in named:
        masks = index_maps(named["masks"], "mask", "label")
    elif "masks" in folders:
        masks = index_images(folders["masks"], choose_truths)
    stacks = index_stacks(folders["stacks"], {*images, *masks}) if "stacks" in folders else {}
    # Beside images, a stack that has neither an image nor a mask is a leftover.
    names = [
        *images,
        *(name for name in stacks if name not in images and (name in masks or not images)),
    ]
    if not names:
        first = folders.get("images") or folders["stacks"]
        raise SanetError(f"{first}: holds no images", "check that the download is whole")
    depths = index_maps(folders["depths"], "depth") if "depths" in folders else {}
    depths = {name.removesuffix("_Depth"): path for name, path in depths.items()}
    entries = []
    for name in names:
        stack = tuple(stacks.get(name, ()))
        entries.append(Entry(name, images.get(name), masks.get(name), stack, depths.get(name)))
    known, notes = set(names), read_notes(root)
    if predicted := sum(read_kind(path) == "mask" for path in masks.values()):
        notes += (f"{predicted} {PREDICTED}",)
    return Dataset(
        name=layouts.name_dataset(root.resolve()),
        root=root,
        layout=layouts.match_layout(list(folders.values())),
        entries=tuple(entries),
        split=split,
        folders=tuple(folders.values()),
        stray_masks=tuple(name for name in masks if name not in known),
        stray_stacks=tuple(name for name in stacks if name not in known),
        notes=notes,
    )


def _split_by_lists(dataset: Dataset) -> list[Dataset]:
    """Split an unsplit data set by the train.txt and test.txt in its folder."""
    lists = {layouts.match_split(path.stem): path for path in list_files(dataset.root, {".txt"})}
    parts = [
        replace(apply_list(dataset, path), split=split)
        for split, path in lists.items()
        if split and not dataset.split
    ]
    if len(parts) != 1 or len(parts[0]) == len(dataset):
        return parts or [dataset]
    # One list alone: the scenes it leaves out are the other split.
    rest = {entry.name for entry in dataset} - {entry.name for entry in parts[0]}
    other = "test" if parts[0].split == "train" else "train"
    return [*parts, replace(dataset.only(rest), split=other, notes=parts[0].notes)]
