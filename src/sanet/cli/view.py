from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import batches
from sanet.cli.groups import ModelOptions


def view(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Scenes, folders of scenes, or data sets.", show_default=False),
    ] = None,
    data: Annotated[Path | None, Option(help="A folder of single photographs.")] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder that the page offers to export to.")
    ] = Path("sanet-export"),
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 8765, or another if that is busy.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    workspace: Annotated[
        Path | None,
        Option(help="Where edits and dropped files are kept; by default in your user's data."),
    ] = None,
    *,
    network: ModelOptions,
    reading: batches.ReadingOptions,
) -> None:
    """See, correct and export captures in the browser."""
    import sanet

    sanet.view(
        paths or [],
        data=data,
        reading=reading.parse(),
        model=network.load(),
        output=output,
        workspace=workspace,
        port=port,
        browser=not no_browser,
    )
