"""What is in a data set, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sanet.capture.capture import Capture
from sanet.datasets.dataset import Dataset, Entry
from sanet.datasets.discovery import Folders, find_datasets, in_split, listed
from sanet.errors import SanetError, listing
from sanet.io.masks import read_mask
from sanet.progress import tracked


@dataclass
class Findings:
    dataset: Dataset
    slices: list[int] = field(default_factory=list)
    """How many each readable scene has."""
    faults: list[str] = field(default_factory=list)
    """What stops scoring or training, or would make a score unfair."""
    remarks: list[str] = field(default_factory=list)
    """What sanet copes with."""

    def lines(self) -> Iterator[str]:
        dataset, counts = self.dataset, sorted({min(self.slices or [0]), max(self.slices or [0])})
        title = ", ".join(filter(None, [dataset.name, dataset.split, *dataset.notes]))
        yield f"{title} ({dataset.root})"
        yield f"  layout: {dataset.layout} ({listing([folder.name for folder in dataset.folders])})"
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
    """Read every file of every split at `path`."""
    datasets = find_datasets(path, folders, own_lists=not scenes)
    if split or scenes:
        datasets = in_split(datasets, split, "test")
    findings = [_inspect(listed(part, Path(scenes)) if scenes else part) for part in datasets]
    for number, later in enumerate(findings):
        for earlier in findings[:number]:
            other = earlier.dataset
            if other.split != later.dataset.split and (both := shared_scenes(later.dataset, other)):
                where = f"the {other.split} split of {other.name}"
                later.faults.append(f"also in {where} ({len(both)}): {listing(both)}")
    return findings


def shared_scenes(dataset: Dataset, other: Dataset) -> list[str]:
    """Scenes whose image `other` has too, under any name: splits often number theirs alike."""

    known = {entry.identity() for entry in other}
    return [entry.name for entry in dataset if entry.identity() in known]


def _inspect(dataset: Dataset) -> Findings:
    findings = Findings(dataset)
    faults = defaultdict(list, {"mask without an image": list(dataset.stray_masks)})
    remarks = defaultdict(list, {"stack without an image, left out": list(dataset.stray_stacks)})
    has_stacks = any(entry.stack for entry in dataset)
    for entry in tracked(dataset, "Checking", len(dataset)):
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
    for said, found in ((findings.faults, faults), (findings.remarks, remarks)):
        said += [
            f"{what} ({len(names)}): {listing(names)}" for what, names in found.items() if names
        ]
    return findings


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
