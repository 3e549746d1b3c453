"""Work on many scenes, beside the open one: checking them, and exporting them with their edits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sanet.batch.jobs import Job
from sanet.batch.outputs import Cutout, DatasetOutputs, FusionOutputs, MaskOutputs
from sanet.batch.planning import Outputs, Plan, SceneOutputs, Writing, plan_batch
from sanet.batch.targets import Target
from sanet.errors import SanetError
from sanet.inference.backgrounds import Background
from sanet.inference.model import Model
from sanet.inference.prompt import Prompt
from sanet.models.settings import Settings
from sanet.results.claims import OVERWRITE, read_origins
from sanet.results.records import EDITS
from sanet.results.sources import digest_value
from sanet.viewer.edits import Edits
from sanet.viewer.library import Item
from sanet.viewer.open_scene import OpenScene
from sanet.viewer.tasks import Task

ALSO_REPLACE = 'replace it with "Also replace"'
"""The page's box for the commands' --overwrite."""
Writer = Callable[[Item], object]
"""Opens a scene with its edits, and writes its files."""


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


def plan_export(
    export: Export,
    model: Model,
    background: Background | None,
    items: Sequence[Item],
    inputs: Sequence[Path],
) -> Writer:
    """Refuses at once if any file may not be written."""
    folder = export.folder.expanduser().absolute()
    settings = {"model": model.digest, **vars(Prompt())}
    masks: DatasetOutputs | MaskOutputs = DatasetOutputs(folder, settings)
    if not export.dataset:
        cutout = Cutout(background, export.crop, jpeg=export.jpeg) if export.cutout else None
        masks = MaskOutputs(Target(folder / "masks"), settings, cutout, autofocus=export.autofocus)
    depth = Target(folder / "depth") if export.depth else None
    fusions = FusionOutputs(Target(folder / "fused"), depth)

    fusing = (export.fusion or export.depth) and not export.dataset
    # The edits are read once, so that the files hold the ones that were planned for.
    edits = {item.id: _read_edits(item) for item in items}

    def plan_by_item(outputs: Outputs, is_corrected: Callable[[Edits], object]) -> dict[str, Plan]:
        logs = [_name_edits(item) if is_corrected(edits[item.id]) else None for item in items]
        jobs, writing = [item.job for item in items], Writing(export.overwrite)
        try:
            plans = plan_batch(jobs, _Corrected(outputs, logs), writing, inputs)
        except SanetError as error:
            remedies = [ALSO_REPLACE if each == OVERWRITE else each for each in error.remedies]
            raise SanetError(error.cause, *remedies) from None
        return {item.id: plan for item, plan in zip(items, plans, strict=True)}

    mask_plans = plan_by_item(masks, lambda each: each != Edits())
    fusion_plans = plan_by_item(fusions, lambda each: each.without) if fusing else {}

    def write(item: Item) -> None:
        for plans in filter(None, (mask_plans, fusion_plans)):
            read_origins(plans[item.id].due.values())
        item.edits()  # raises if they cannot be read
        prediction = OpenScene(model, item, edits[item.id]).prediction
        masks.write(prediction, mask_plans[item.id])
        if fusing and prediction.capture.stack:
            fusions.write(prediction.capture.fused, fusion_plans[item.id])

    return write


@dataclass(frozen=True)
class _Corrected:
    """Outputs whose records name the stored edits that they hold. Only those may replace them."""

    outputs: Outputs
    logs: Sequence[str | None]
    """For each scene; None if it has no edits."""

    def name(self, jobs: Sequence[Job]) -> list[SceneOutputs]:
        named: list[SceneOutputs] = []
        for files, log in zip(self.outputs.name(jobs), self.logs, strict=True):
            mark = {EDITS: log} if log else {}
            named.append({k: replace(o, settings={**o.settings, **mark}) for k, o in files.items()})
        return named


def _name_edits(item: Item) -> str:
    return digest_value(str(item.edits_file))


def _read_edits(item: Item) -> Edits:
    with suppress(SanetError):  # it is reported in its turn
        return item.edits()
    return Edits()


def work_through(model: Model, items: Sequence[Item], task: Task, write: Writer | None) -> int:
    """Returns how many scenes went well. The others show their errors in the list."""
    done = 0
    for number, item in enumerate(items):
        task.report(item.job.name, number, len(items))
        with suppress(Exception), item.blame():
            if write:
                write(item)
            else:
                OpenScene(model, item, item.edits())
            done += 1
    return done
