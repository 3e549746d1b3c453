from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.progress import log


def report(
    scores: Annotated[list[Path], Argument(help="Score files from sanet evaluate.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    published: Annotated[
        bool,
        Option(
            "--published", help="Add the paper's 29 methods, where the scene count is the paper's."
        ),
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn score files into tables, curves, picture grids and a page."""
    import sanet

    log.info("Wrote %s", sanet.report(scores, output, published, overwrite))
