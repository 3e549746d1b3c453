from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.defaults import SLICES
from sanet.errors import SanetError
from sanet.progress import log, track


def refocus(
    views: Annotated[Path, Argument(help="A folder of views, or one image that tiles them.")],
    output: options.OutputFolder,
    slices: Annotated[int, Option(min=1, max=1000, help="How many slices to render.")] = SLICES,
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
    from sanet.batch.jobs import Reading, make_scene_jobs
    from sanet.capture.folders import list_images
    from sanet.capture.opening import open_grid
    from sanet.io.writing import require_outside
    from sanet.results.claims import claim
    from sanet.results.outputs import Slices
    from sanet.results.records import read_kind
    from sanet.results.sources import Source

    folder, shape = options.parse_folder(output), options.parse_grid(grid)
    require_outside([folder], [views])
    (job,) = make_scene_jobs(views, Reading(shape))
    source, settings = Source(job.name, job.inputs), {"grid": shape, "disparity": disparity}
    result = Slices(folder / "slice-00.png", "slice", source, settings, count=lambda: slices)
    others = set(list_images(folder) if folder.is_dir() else ()) - set(result.list_existing())
    if any(read_kind(path) in (None, "slice") for path in others):
        raise SanetError(
            f"{folder}: holds other images, which would join the stack", "choose another folder"
        )
    with claim([result], overwrite, job.files) as files:
        stack = sanet.refocus(open_grid(views, shape), slices, disparity)
        for index, picture in enumerate(track(stack, "Refocusing", slices)):
            metadata = picture.metadata.drop_gps()
            files.write_image(result, picture.decode(None), metadata, result.path_of(index))
    log.info(
        "Wrote %d slices to %s, from %s to %s", slices, output, stack[0].label, stack[-1].label
    )
