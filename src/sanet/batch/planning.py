"""What a batch has to do, settled before any work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sanet.batch.jobs import Job
from sanet.capture.scene import Scene
from sanet.errors import SanetError, listing
from sanet.io.writing import remove_unfinished, require_outside
from sanet.progress import log, tracked
from sanet.results.claims import Claim, require_replaceable
from sanet.results.outputs import Output, Slices
from sanet.results.records import Kind

SceneOutputs = Mapping[Kind, Output]


class Outputs(Protocol):
    def name(self, jobs: Sequence[Job]) -> Sequence[SceneOutputs]:
        """Each scene's files. Raises SanetError if the targets do not fit the scenes."""


@dataclass(frozen=True)
class Writing:
    """Which of a batch's files are written."""

    overwrite: bool = False
    skip_existing: bool = False
    shard: tuple[int, int] = (0, 1)
    """(I, N): every Nth scene, from the one numbered I."""


@dataclass(frozen=True)
class Plan:
    """One scene's work."""

    job: Job
    outputs: SceneOutputs
    """All that is asked for."""
    due: SceneOutputs
    """Those of them that are to be written."""
    overwrite: bool = False

    def open(self) -> Scene:
        for output in self.due.values():
            if output.source:
                output.source.read_origin()
        return self.job.open()

    def claim(self) -> Claim:
        return Claim(list(self.due.values()), self.overwrite)


def plan_batch(
    jobs: Sequence[Job], outputs: Outputs, writing: Writing, also_read: Sequence[Path] = ()
) -> list[Plan]:
    """The work to do, once it is sure to replace no input, no other result and no user's file."""
    plans = [
        Plan(job, files, files, writing.overwrite)
        for job, files in zip(jobs, outputs.name(jobs), strict=True)
    ]
    paths = [output.path for plan in plans for output in plan.outputs.values()]
    _require_distinct(paths)
    require_outside({path.parent for path in paths}, (f for job in jobs for f in job.folders))
    first, step = writing.shard
    share = plans[first % step :: step]
    plans, edited = _without_done(share) if writing.skip_existing else (share, [])
    due = [output for plan in plans for output in plan.due.values()]
    inputs = {file for job in jobs for file in job.files} | set(also_read)
    require_replaceable(due, writing.overwrite, inputs)
    remove_unfinished(output.path for plan in share for output in plan.outputs.values())
    if writing.skip_existing:
        log.info("Skipping %d of %d scenes, which are done", len(share) - len(plans), len(share))
    if edited:
        log.info("Kept with your edits: %s", listing(edited, 3))
    return plans


def _require_distinct(paths: Sequence[Path]) -> None:
    """Without regard to case, as many disks have none."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        groups.setdefault(str(path.absolute()).casefold(), []).append(path)
    for group in groups.values():
        if len(group) > 1:
            raise SanetError(
                f"{group[0]}: {len(group)} results would be written to this one file; "
                "rename the scenes, or give each its own output"
            )


def _without_done(plans: Sequence[Plan]) -> tuple[list[Plan], list[Path]]:
    """What remains of the plans, and the edited results that are kept."""
    remaining, edited = [], []
    for plan in tracked(plans, "Checking earlier results", len(plans)):
        due = {}
        for kind, output in plan.outputs.items():
            status = output.status()
            if status == "due":
                due[kind] = output
            else:
                output.renew_records()
            if status == "edited":
                edited.append(output.path.parent if isinstance(output, Slices) else output.path)
        if due:
            remaining.append(Plan(plan.job, plan.outputs, due, plan.overwrite))
    return remaining, edited
