"""Every folder name that we know."""

import re
from pathlib import Path
from typing import NamedTuple

from sanet.io.names import simplify


class Layout(NamedTuple):
    images: tuple[str, ...]
    masks: tuple[str, ...]
    stacks: tuple[str, ...] = ()
    depths: tuple[str, ...] = ()


LAYOUTS = {
    "plain": Layout(("images",), ("masks",), ("stacks", "views"), ("depths",)),
    "SA-Net pack": Layout(("RGB",), ("GT",), ("FS_rgb",)),
    "LFSD": Layout(("all_focus_images",), ("ground_truth",), ("focus_stack",)),
    "DUTLF-FS": Layout(("allfocus",), ("GT",), ("focalstack",)),
    "HFUT-Lytro or Lytro Illum": Layout(
        ("Allfocus", "All-in-focus"),
        ("GT", "GT(all-in-focus)"),
        ("Focal stack", "Focus_stack", "Focalstack_mat"),
    ),
    "ERNet": Layout(("images",), ("masks",), ("focal", "focals", "original_focal")),
    "TLFNet": Layout(("allfocus",), ("GT",), ("mat",)),
    "DUTS": Layout(("DUTS-TR-Image", "DUTS-TE-Image"), ("DUTS-TR-Mask", "DUTS-TE-Mask")),
    "ECSSD": Layout(("images",), ("ground_truth_mask",)),
    "NLPR": Layout(("RGB",), ("GT",), depths=("transToPNG",)),
}
SPLITS = {
    "train": (
        "train",
        "training",
        "TrainSet",
        "TrainingSet",
        "train_data",
        "RGBD_for_train",
        "DUTS-TR",
    ),
    "validation": ("val", "validation", "ValSet"),
    "test": ("test", "testing", "TestSet", "TestingSet", "test_data", "RGBD_for_test", "DUTS-TE"),
}
BENCHMARKS = {
    "DUTLF-FS": ("DUTLF-FS", "DUTLF", "DUT-LF", "DUT", "DUT-LFSD", "DUTS-LF"),
    "HFUT-Lytro": ("HFUT-Lytro", "HFUT", "HFUT-LFSD"),
    "LFSD": ("LFSD",),
}

ROLES = {
    simplify(name): role
    for layout in LAYOUTS.values()
    for role, names in layout._asdict().items()
    for name in names
}


def match_split(name: str) -> str | None:
    return _look_up(name, SPLITS)


def match_benchmark(name: str) -> str | None:
    """The paper's name for a data set, if it is one of the paper's."""
    return _look_up(name, BENCHMARKS)


def parse_folder(name: str) -> tuple[str | None, str]:
    """The split that prefixes a name, as in train_images, and the rest of it."""
    prefix, rest = re.findall(r"^(train|test|val|)(.*)", simplify(name))[0]
    return match_split(prefix), rest


def match_layout(folders: list[Path]) -> str:
    """The first layout that has all these folder names."""
    names = {parse_folder(folder.name)[1] for folder in folders}
    for title, layout in LAYOUTS.items():
        if names <= {simplify(name) for role in layout for name in role}:
            return title
    return "custom"


def name_dataset(folder: Path) -> str:
    """The nearest folder name that is no split's and no role's."""
    for name in reversed(folder.absolute().parts):
        generic = match_split(name) and not simplify(name).startswith("duts")
        if not generic and parse_folder(name)[1] not in ROLES and name != "..":
            return match_benchmark(name) or name
    return folder.name


def _look_up(name: str, table: dict[str, tuple[str, ...]]) -> str | None:
    return next(
        (key for key, names in table.items() if simplify(name) in map(simplify, names)), None
    )
