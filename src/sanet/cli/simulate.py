from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from sanet.cli import batches, options
from sanet.defaults import SLICES
from sanet.progress import log


def simulate(
    dataset: Annotated[Path, Argument(help="A data set of photographs with masks.")],
    output: Annotated[Path, Option("--output", "-o", help="The new data set's folder.")],
    slices: Annotated[int, Option(min=1, max=1000, help="Slices a scene.")] = SLICES,
    seed: Annotated[int, Option(min=0, help="Another seed gives other depths and lenses.")] = 0,
    staging: Annotated[
        Literal["apart", "grounded", "flat"] | None,
        Option(help="Where subjects stand; by default a mix, with nearer decoys."),
    ] = None,
    disparity: Annotated[
        Path | None, Option(help="A folder of measured maps in which brighter is nearer.")
    ] = None,
    depth: Annotated[
        Path | None, Option(help="A folder of measured maps in which brighter is farther.")
    ] = None,
    split: options.Split = None,
    scene_list: options.SceneList = None,
    images: options.Images = None,
    masks: options.Masks = None,
    overwrite: options.Overwrite = False,
    skip_existing: batches.SkipExisting = False,
) -> None:
    """Give each photograph of a data set a simulated focal stack."""
    import sanet

    source = sanet.open_dataset(dataset, split, scene_list, sanet.Folders(images, masks))
    sanet.simulate(
        source,
        output,
        slices,
        seed,
        staging,
        disparity,
        depth,
        overwrite=overwrite,
        skip_existing=skip_existing,
    )
    log.info("%s holds %d scenes with simulated stacks", output, len(source))
