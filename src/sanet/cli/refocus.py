from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.errors import SanetError
from sanet.progress import log, tracked


def refocus(
    views: Annotated[Path, Argument(help="A folder of views, or one image that tiles them.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the slices.")],
    slices: Annotated[int, Option(min=1, max=1000, help="How many slices to render.")] = 12,
    disparity: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="NEAR FAR",
            help="Pixels from one view to the next; by default the scene's range.",
        ),
    ] = None,
    grid: options.GridShape = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn a grid of views into a focal stack, nearest focus first."""
    import sanet
    from sanet.capture.opening import open_grid
    from sanet.io.stacks import image_files
    from sanet.io.writing import require_outside, require_replaceable, write_image

    require_outside([output], [views])
    paths = [output / f"slice-{index:02}.png" for index in range(slices)]
    if output.exists() and not set(image_files(output)) <= set(paths):
        raise SanetError(
            f"{output}: holds other images, which would join the stack; choose another folder"
        )
    require_replaceable(paths, overwrite)
    stack = sanet.refocus(open_grid(views, options.grid_shape(grid)), slices, disparity)
    for path, picture in tracked(zip(paths, stack, strict=True), "Refocusing", slices):
        write_image(path, picture.decode(None), "slice", picture.metadata.without_gps())
    log.info(
        "Wrote %d slices to %s, from %s to %s", slices, output, stack[0].label, stack[-1].label
    )
