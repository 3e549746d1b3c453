from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.progress import log


def export(
    model: Annotated[str, Argument(help="default, large, a .safetensors file or a run.")],
    output: Annotated[Path, Option("--output", "-o", help="The .onnx file to write.")],
    int8: Annotated[
        bool, Option("--int8", help="Run a frozen backbone in 8 bits, as the shipped models do.")
    ] = False,
    backbones: options.Backbones = None,
    plugins: options.Plugins = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model as ONNX, which runs without torch.

    It fails, and writes nothing, if ONNX and torch disagree.
    """
    import sanet

    difference = sanet.export(model, output, overwrite=overwrite, int8=int8)
    exact = " in float32" if int8 else ""
    log.info("Wrote %s; its logits%s are within %.1e of torch's", output, exact, difference)
