from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.progress import log


def inspect(
    scene: Annotated[Path, Argument(help="A photograph, a stack file, or a folder of slices.")],
    output: options.OutputFolder,
    point: Annotated[
        str | None,
        Option(metavar="X,Y", help="Show the co-attention of this pixel, and not the subject's."),
    ] = None,
    model: options.ModelName = "default",
    plugins: options.Plugins = None,
    backbones: options.Backbones = None,
    grid: options.GridShape = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw each stage's output and the co-attention."""
    import sanet

    capture = sanet.open_capture(scene, grid=options.parse_grid(grid))
    place = None if point is None else options.parse_numbers("--point", point, "X,Y")
    folder = options.parse_folder(output)
    for path in sanet.inspect(capture, folder, model, place, overwrite=overwrite):
        log.info("Wrote %s, with .pdf and .svg", path)
