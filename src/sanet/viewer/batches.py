"""Work on many scenes, beside the open one: checking them, and exporting them with their edits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sanet.capture.capture import Capture
from sanet.inference import batch
from sanet.inference.backgrounds import Background
from sanet.inference.model import Model
from sanet.inference.outputs import DatasetOutputs, FusionOutputs, MaskOutputs
from sanet.inference.prediction import Prediction
from sanet.models.settings import Settings
from sanet.viewer.desk import Opened
from sanet.viewer.library import Item
from sanet.viewer.tasks import Task

Writer = Callable[[Item, Prediction], object]


class Export(Settings):
    """As the options of `sanet predict` and `sanet fuse`."""

    folder: Path
    scenes: list[str]
    dataset: bool = False
    cutout: bool = False
    background: str | None = None
    crop: bool = False
    jpeg: bool = False
    autofocus: bool = False
    fusion: bool = False
    depth: bool = False
    overwrite: bool = False


def exporter(
    export: Export, background: Background | None, items: Sequence[Item], inputs: Sequence[Path]
) -> Writer:
    """Refuses at once if any file may not be written."""
    folder, jobs = export.folder.expanduser().absolute(), [item.job for item in items]
    flags = export.model_dump(include={"cutout", "crop", "jpeg", "autofocus"})
    masks = (
        DatasetOutputs(folder)
        if export.dataset
        else MaskOutputs(folder / "masks", background=background, **flags)
    )
    fusions = FusionOutputs(folder / "fused", folder / "depth" if export.depth else None)
    fusing = (export.fusion or export.depth) and not export.dataset
    for outputs in (masks, fusions)[: 1 + fusing]:
        batch.planned(jobs, outputs, batch.Writing(export.overwrite), inputs)

    def write(item: Item, prediction: Prediction) -> None:
        masks.write(prediction)
        capture = prediction.capture
        if fusing and capture.stack:
            if capture.scene.image or capture.scene.views:
                capture = Capture(capture.scene, fuse=True, without=capture.without)
            fusions.write(capture, item.job.files)

    return write


def work_through(model: Model, items: Sequence[Item], task: Task, write: Writer | None) -> int:
    """Returns how many scenes went well. The others show their errors in the list."""
    done = 0
    for number, item in enumerate(items):
        task.report(item.job.name, number, len(items))
        with suppress(Exception), item.blamed():
            prediction = Opened(model, item, item.edits()).prediction
            if write:
                write(item, prediction)
            done += 1
    return done
