"""Work on many scenes, beside the open one: checking them, and exporting them with their edits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sanet.batch.outputs import DatasetOutputs, FusionOutputs, MaskOutputs
from sanet.batch.planning import Outputs, Plan, Writing, plan_batch
from sanet.batch.targets import Target
from sanet.capture.capture import Capture
from sanet.inference.backgrounds import Background
from sanet.inference.model import Model
from sanet.models.settings import Settings
from sanet.results.records import EDITS
from sanet.results.sources import digest_value
from sanet.viewer.desk import Opened
from sanet.viewer.edits import Edits
from sanet.viewer.library import Item
from sanet.viewer.tasks import Task

Writer = Callable[[Opened], object]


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
    export: Export,
    model: Model,
    background: Background | None,
    items: Sequence[Item],
    inputs: Sequence[Path],
) -> Writer:
    """Refuses at once if any file may not be written."""
    folder = export.folder.expanduser().absolute()
    settings = {"model": model.digest, EDITS: None}
    masks: DatasetOutputs | MaskOutputs = DatasetOutputs(folder, settings)
    if not export.dataset:
        flags = export.model_dump(include={"cutout", "crop", "jpeg", "autofocus"})
        masks = MaskOutputs(Target(folder / "masks"), settings, background=background, **flags)
    depth = Target(folder / "depth") if export.depth else None
    fusions = FusionOutputs(Target(folder / "fused"), depth, settings={EDITS: None})

    def plan_by_item(outputs: Outputs) -> dict[str, Plan]:
        jobs = [item.job for item in items]
        plans = plan_batch(jobs, outputs, Writing(export.overwrite), inputs)
        return {item.id: plan for item, plan in zip(items, plans, strict=True)}

    mask_plans = plan_by_item(masks)
    fusing = (export.fusion or export.depth) and not export.dataset
    fusion_plans = plan_by_item(fusions) if fusing else {}

    def write(opened: Opened) -> None:
        item, edits, prediction = opened.item, opened.edits, opened.prediction
        masks.write(prediction, _with_edits(mask_plans[item.id], edits))
        capture = prediction.capture
        if fusing and capture.stack:
            if capture.scene.image or capture.scene.views:
                capture = Capture(capture.scene, fuse=True, without=capture.without)
            fusions.write(capture, _with_edits(fusion_plans[item.id], Edits(without=edits.without)))

    return write


def _with_edits(plan: Plan, edits: Edits) -> Plan:
    """A result that holds corrections says so in its record, and commands then leave it alone."""
    if edits == Edits():
        return plan
    corrected = {EDITS: digest_value(edits.model_dump_json())}
    outputs = {
        kind: replace(output, settings={**output.settings, **corrected})
        for kind, output in plan.due.items()
    }
    return replace(plan, outputs=outputs, due=outputs)


def work_through(model: Model, items: Sequence[Item], task: Task, write: Writer | None) -> int:
    """Returns how many scenes went well. The others show their errors in the list."""
    done = 0
    for number, item in enumerate(items):
        task.report(item.job.name, number, len(items))
        with suppress(Exception), item.blamed():
            opened = Opened(model, item, item.edits())
            if write:
                write(opened)
            done += 1
    return done
