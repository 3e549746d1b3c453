"""Options that several commands share. --plugin and --backbones take effect as they are read."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context, Option

import sanet
from sanet.errors import SanetError

if TYPE_CHECKING:
    from sanet.datasets import Dataset


def _load_plugins(paths: list[Path] | None) -> list[Path]:
    for path in paths or ():
        sanet.load_plugin(path)
    return paths or []


def _use_backbones(context: Context, folder: Path | None) -> Path | None:
    if folder:
        from sanet.models import hub

        context.with_resource(hub.use_folder(folder))
    return folder


OutputFolder = Annotated[
    str, Option("--output", "-o", metavar="FOLDER", help="The folder to write.")
]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        callback=_load_plugins,
        help="A Python file that registers a network, a backbone or a loss.",
    ),
]
ModelName = Annotated[
    str,
    Option(
        "--model",
        metavar="NAME|FILE",
        help="default; large, which is better and slower; a model file; or a run.",
    ),
]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Backbones = Annotated[
    Path | None,
    Option(
        callback=_use_backbones,
        help="A folder that holds pretrained backbones, in place of the hub.",
    ),
]
GridShape = Annotated[
    str | None,
    Option("--grid", metavar="ROWSxCOLUMNS", help="The scene is a grid of views, such as 9x9."),
]

NoAlign = Annotated[bool, Option("--no-align", help="Take the slices as aligned already.")]
Overwrite = Annotated[
    bool,
    Option(
        "--overwrite", help="Also replace edited files, and any that are not this scene's results."
    ),
]

Split = Annotated[str | None, Option(help="The split to use: train, validation or test.")]
SceneList = Annotated[
    Path | None, Option("--list", help="A file that names the scenes, one a line.")
]
Images = Annotated[Path | None, Option(help="The data set's image folder, if its name is unknown.")]
Masks = Annotated[Path | None, Option(help="The data set's mask folder, if its name is unknown.")]
Stacks = Annotated[Path | None, Option(help="The data set's stack folder, if its name is unknown.")]

Convention = Annotated[
    Literal["python", "matlab"], Option(help="Whose rounding and thresholds to follow.")
]
WeightedF = Annotated[
    bool, Option("--weighted-f", help="Add the weighted F-measure, which is slower.")
]
Suffixes = Annotated[
    list[str] | None,
    Option("--suffix", help="Where a scene has several maps, the ending to take, as _sal_fuse."),
]
Published = Annotated[
    bool,
    Option("--published", help="Add the paper's 29 methods, where the scene count is the paper's."),
]
Methods = Annotated[
    list[str] | None,
    Option("--method", metavar="NAME[=SHOWN]", help="The methods to show, in order; repeat it."),
]
GridScenes = Annotated[
    list[str] | None,
    Option("--scene", metavar="[DATASET/]NAME", help="The picture grid's rows; repeat it."),
]
Measure = Annotated[
    bool, Option("--measure", help="Add parameters, FLOPs, and scenes a second on this computer.")
]

TrainingData = Annotated[list[Path], Option("--data", help="One or more data sets to train on.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one key of the recipe.")
]
Devices = Annotated[int, Option(min=1, help="GPUs, or CPU processes, on each node.")]
Workers = Annotated[
    int | None,
    Option(min=0, help="Loader processes a device; by default 0 on a CPU, up to 8 on a GPU."),
]


def parse_folder(text: str) -> Path:
    """An output that must be a folder, and so must not be named as a file is."""
    from sanet.batch.targets import Target

    target = Target.parse(text)
    target.require_folder()
    return target.path


def parse_grid(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*([1-9]\d*)\s*(?:[xX*,\u00d7]\s*([1-9]\d*))?\s*", text)):
        raise SanetError(f"--grid {text}: write rows x columns, such as 9x9")
    return int(match[1]), int(match[2] or match[1])


def parse_numbers(option: str, text: str, form: str) -> Any:
    parts = re.split(r"\s*[,;x ]\s*", text.strip("()[] "))
    are_numbers = all(re.fullmatch(r"-?\d+(\.\d*)?", part) for part in parts)
    if len(parts) != form.count(",") + 1 or not are_numbers:
        raise SanetError(f"{option} {text}: write {form}, in pixels")
    return tuple(map(float, parts))


def parse_methods(methods: list[str] | None) -> dict[str, str]:
    pairs = (text.partition("=") for text in methods or ())
    return {name: shown or name for name, _, shown in pairs}


def open_datasets(paths: list[Path], usual_split: str) -> "list[Dataset]":
    """Every data set under each path; of those that are split, the usual part."""
    from sanet.datasets.discovery import choose_split, find_datasets

    return [part for path in paths for part in choose_split(find_datasets(path), None, usual_split)]
