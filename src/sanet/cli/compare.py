from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.errors import SanetError
from sanet.progress import log


def compare(
    maps: Annotated[Path, Argument(help="A folder of METHOD/DATASET/ or of DATASET/METHOD/.")],
    output: options.OutputFolder,
    data: Annotated[list[Path] | None, Option(help="One or more data sets.")] = None,
    masks: Annotated[
        list[Path] | None, Option(help="One or more bare folders of masks, named as data sets.")
    ] = None,
    methods: options.Methods = None,
    scenes: options.GridScenes = None,
    suffixes: options.Suffixes = None,
    convention: options.Convention = "python",
    weighted_f: options.WeightedF = False,
    published: options.Published = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Score many methods' maps of many data sets, and report on them."""
    import sanet
    from sanet.evaluation.evaluate import open_masks

    folder = options.parse_folder(output)
    datasets = [*options.open_datasets(data or [], "test"), *map(open_masks, masks or [])]
    if not datasets:
        raise SanetError("give the truth with --data or --masks")
    names = options.parse_methods(methods)
    scores = sanet.evaluate_collection(
        maps,
        datasets,
        methods=list(names),
        suffixes=suffixes or (),
        convention=convention,
        weighted_f=weighted_f,
    )
    page = sanet.report(
        scores, folder, published, overwrite, methods=names, scenes=scenes or (), keep_scores=True
    )
    log.info("Wrote %s", page)
