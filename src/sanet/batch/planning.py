"""What a batch has to do, settled before any work."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sanet.batch.jobs import Job
from sanet.capture.scene import Scene
from sanet.errors import SanetError, join_names
from sanet.io.writing import remove_unfinished, require_outside
from sanet.progress import log, track
from sanet.results.claims import Claim, read_origins, require_replaceable
from sanet.results.outputs import Output, Status
from sanet.results.records import Kind

SceneOutputs = Mapping[Kind, Output]
KEPT: dict[Status, str] = {
    "edited": "Kept with your edits",
    "outdated": "Kept with your edits, though the inputs or settings have changed since",
}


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
        read_origins(self.due.values())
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
    _require_distinct(plans)
    one_per_folder = {o.path.parent: o.path for plan in plans for o in plan.outputs.values()}
    require_outside(one_per_folder.values(), (folder for job in jobs for folder in job.folders))
    first, step = writing.shard
    share = plans[first % step :: step]
    plans, kept = _drop_done(share) if writing.skip_existing else (share, {})
    due = [output for plan in plans for output in plan.due.values()]
    inputs = {file for job in jobs for file in job.files} | set(also_read)
    require_replaceable(due, writing.overwrite, inputs)
    remove_unfinished(output.path for plan in share for output in plan.outputs.values())
    if skipped := len(share) - len(plans):
        log.info("Skipping %d of %d scenes, which are done", skipped, len(share))
    for status, message in KEPT.items():
        if status in kept:
            log.info("%s: %s", message, join_names(kept[status], 3))
    return plans


def _require_distinct(plans: Sequence[Plan]) -> None:
    """Without regard to case, as many disks have none."""
    rivals = defaultdict(list)
    for plan in plans:
        for output in plan.outputs.values():
            rivals[str(output.path.absolute()).casefold()].append((output.path, plan.job))
    for group in rivals.values():
        if len(group) > 1:
            places = [job.place for _, job in group]
            raise SanetError(
                f"{group[0][0]}: {len(group)} results would be written to this one file, from "
                f"{join_names(places, 3)}",
                "rename the scenes, or give each its own output",
            )


def _drop_done(plans: Sequence[Plan]) -> tuple[list[Plan], dict[Status, list[Path]]]:
    """What remains of the plans, and the files that are kept, by their status."""
    remaining = []
    kept: dict[Status, list[Path]] = defaultdict(list)
    for plan in track(plans, "Checking earlier results", len(plans)):
        due = {}
        for kind, output in plan.outputs.items():
            status = output.status()
            if status == "due":
                due[kind] = output
            else:
                output.renew_records()
                kept[status].append(output.path.parent if kind == "slice" else output.path)
        if due:
            remaining.append(Plan(plan.job, plan.outputs, due, plan.overwrite))
    return remaining, kept
