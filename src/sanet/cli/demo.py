from pathlib import Path
from typing import Annotated

from typer import Option

from sanet.cli import options
from sanet.progress import log


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")] = Path("out"),
    model: options.ModelName = "default",
    device: options.Device = "auto",
    backbones: options.Backbones = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Render a sample focal stack and find its subject."""
    import sanet
    from sanet.capture.sample import CREDIT, sample_scene
    from sanet.inference.outputs import MaskOutputs
    from sanet.io.writing import require_replaceable, write_image

    outputs, scene = MaskOutputs(output, cutout=True, preview=True, autofocus=True), sample_scene()
    outputs.require_fitting(1)
    paths = outputs.paths(scene.name)
    folder = paths["mask"].parent / scene.name
    slices = {folder / "stack" / f"{index}.jpg": each for index, each in enumerate(scene.stack)}
    require_replaceable([*paths.values(), folder / "all_in_focus.png", *slices], overwrite)
    prediction = sanet.load(model, device, backbones).predict(scene)
    write_image(folder / "all_in_focus.png", prediction.image, "image")
    for path, picture in slices.items():
        write_image(path, picture.read(), "slice")
    log.info("%s. Its slices are simulated from measured depth.", CREDIT)
    for kind, path in ({"scene": folder} | outputs.write(prediction)).items():
        log.info("%s: %s", kind, path)
