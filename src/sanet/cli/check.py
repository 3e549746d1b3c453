from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from sanet.cli import options
from sanet.progress import escape_controls


def check(
    dataset: Annotated[Path, Argument(help="The data set's folder, as downloaded.")],
    split: options.Split = None,
    scene_list: options.SceneList = None,
    images: options.Images = None,
    masks: options.Masks = None,
    stacks: options.Stacks = None,
) -> None:
    """Print a data set's layout, counts and faults.

    The exit status is 1 if there is a fault.
    """
    import sanet

    parts = sanet.check(dataset, split, scene_list, sanet.Folders(images, masks, stacks))
    for findings in parts:
        print(*map(escape_controls, findings.describe()), sep="\n")
    if any(findings.faults for findings in parts):
        raise Exit(1)
