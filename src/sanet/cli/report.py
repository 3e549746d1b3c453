from pathlib import Path
from typing import Annotated

from typer import Argument

from sanet.cli import options
from sanet.progress import log


def report(
    scores: Annotated[list[Path], Argument(help="Score files from sanet evaluate.")],
    output: options.OutputFolder,
    published: options.Published = False,
    methods: options.Methods = None,
    scenes: options.GridScenes = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn score files into tables, curves, picture grids and a page."""
    import sanet

    names = options.parse_methods(methods)
    page = sanet.report(
        scores,
        options.parse_folder(output),
        published,
        overwrite,
        methods=names,
        scenes=scenes or (),
    )
    log.info("Wrote %s", page)
