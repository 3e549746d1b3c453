"""What is in a data set, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sanet.capture.capture import Capture
from sanet.datasets.dataset import Dataset, Entry
from sanet.datasets.discovery import Folders, apply_list, choose_split, find_datasets
from sanet.errors import SanetError, join_names
from sanet.io.masks import read_mask
from sanet.progress import track


@dataclass
class Findings:
    """What `check` found in one split of a data set.

    Examples
    --------
    >>> (findings,) = sanet.check("shapes/")
    >>> findings.slices
    [5, 5, 5, 5]
    """

    dataset: Dataset
    slices: list[int] = field(default_factory=list)
    """How many each readable scene has."""
    faults: list[str] = field(default_factory=list)
    """What stops scoring or training, or would make a score unfair."""
    remarks: list[str] = field(default_factory=list)
    """What sanet copes with."""

    def describe(self) -> Iterator[str]:
        """What `sanet check` prints."""
        dataset, counts = self.dataset, sorted({min(self.slices or [0]), max(self.slices or [0])})
        title = ", ".join(filter(None, [dataset.name, dataset.split, *dataset.notes]))
        folders = join_names([folder.name for folder in dataset.folders])
        yield f"{title} ({dataset.root})"
        yield f"  layout: {dataset.layout} ({folders})"
        yield f"  scenes: {len(dataset)}"
        yield f"  slices: {sum(self.slices)} ({' to '.join(map(str, counts))} a scene)"
        yield from (f"  note: {remark}" for remark in self.remarks)
        yield from (f"  fault: {fault}" for fault in self.faults)


def check(
    path: str | Path,
    split: str | None = None,
    scenes: str | Path | None = None,
    folders: Folders | None = None,
) -> list[Findings]:
    """Read every file of a data set, and say what is wrong with it.

    Parameters
    ----------
    path, split, scenes, folders
        As for `open_dataset`; but without a `split`, all are checked.

    Returns
    -------
    list of Findings
        One for each split.

    Raises
    ------
    SanetError
        If the folder holds no known layout. An unreadable file is a finding, not an error.

    Examples
    --------
    >>> [findings.faults for findings in sanet.check("shapes/")]
    [[]]
    """
    datasets = find_datasets(path, folders, own_lists=not scenes)
    if split or scenes:
        datasets = choose_split(datasets, split, "test")
    findings = [_inspect(apply_list(part, Path(scenes)) if scenes else part) for part in datasets]
    for number, later in enumerate(findings):
        for earlier in findings[:number]:
            other = earlier.dataset
            if other.split != later.dataset.split and (
                both := find_shared_scenes(later.dataset, other)
            ):
                where = f"the {other.split} split of {other.name}"
                later.faults.append(f"also in {where} ({len(both)}): {join_names(both)}")
    return findings


def find_shared_scenes(dataset: Dataset, other: Dataset) -> list[str]:
    """Scenes whose image `other` has too, under any name: splits often number theirs alike."""
    known = {entry.identity() for entry in other}
    return [entry.name for entry in dataset if entry.identity() in known]


def _inspect(dataset: Dataset) -> Findings:
    findings = Findings(dataset)
    faults = defaultdict(list, {"mask without an image": list(dataset.stray_masks)})
    remarks = defaultdict(list, {"stack without an image, left out": list(dataset.stray_stacks)})
    has_stacks = any(entry.stack for entry in dataset)
    for entry in track(dataset, "Checking", len(dataset)):
        if not entry.mask and dataset.layout != "photographs":
            faults["missing mask"].append(entry.name)
        if has_stacks and not entry.stack:
            remarks["missing stack"].append(entry.name)
        try:
            slices, oddities = _read(entry)
        except SanetError as error:
            findings.faults.append(f"unreadable: {error}")
            continue
        findings.slices.append(slices)
        for oddity in oddities:
            remarks[oddity].append(entry.name)
    findings.faults += _count_scenes(faults)
    findings.remarks += _count_scenes(remarks)
    return findings


def _count_scenes(found: dict[str, list[str]]) -> list[str]:
    return [f"{what} ({len(names)}): {join_names(names)}" for what, names in found.items() if names]


def _read(entry: Entry) -> tuple[int, list[str]]:
    scene = entry.scene()
    slices = [*scene.stack, *(view for row in scene.views for view in row)]
    image = scene.image or slices[0]
    for picture in (image, *slices):
        picture.read(at_least=1)
    mask = read_mask(entry.mask) if entry.mask else None
    sizes = {picture.size for picture in slices}
    oddities = {
        "no image, so the stack is fused": not scene.image,
        "slices move, and will be aligned": Capture(scene).moves,
        "mask differs in size from the image": mask is not None and mask.shape[::-1] != image.size,
        "empty mask": mask is not None and not mask.any(),
        "slices differ in size from one another": len(sizes) > 1,
        "slices differ in size from the image": len(sizes) == 1 and image.size not in sizes,
    }
    return len(slices), [oddity for oddity, present in oddities.items() if present]
