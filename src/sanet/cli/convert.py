from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.progress import log


def convert(
    checkpoint: Annotated[Path, Argument(help="The authors' SANet_final.pth.")],
    output: Annotated[Path, Option("--output", "-o", help="The .safetensors file to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Turn the authors' checkpoint into a model file."""
    import sanet

    sanet.convert(checkpoint, output, overwrite)
    log.info("Wrote %s", output)
