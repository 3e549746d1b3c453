from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.progress import log


def export(
    model: Annotated[str, Argument(help="A .safetensors file, a run, or default.")],
    output: Annotated[Path, Option("--output", "-o", help="The .onnx file to write.")],
    backbones: options.Backbones = None,
    plugins: options.Plugins = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model as ONNX, which runs without torch.

    It fails, and writes nothing, if ONNX and torch disagree.
    """
    import sanet

    difference = sanet.export(model, output, backbones, overwrite)
    log.info("Wrote %s; its logits are within %.1e of torch's", output, difference)
