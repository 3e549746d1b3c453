"""Many scenes to their files. One bad scene does not stop the others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sanet.capture.capture import Capture
from sanet.errors import SanetError, described
from sanet.inference.clicks import Prompt
from sanet.inference.jobs import Job
from sanet.inference.model import Model
from sanet.inference.outputs import FusionOutputs, MaskOutputs, Outputs
from sanet.inference.session import Session, prepared
from sanet.io.writing import require_outside, require_replaceable
from sanet.progress import ahead, log, tracked

Report = dict[str, Any]
"""A scene's name and status, and its files or its error."""
Result = TypeVar("Result")


@dataclass(frozen=True)
class Writing:
    """Which of a batch's files are written."""

    overwrite: bool = False
    skip_existing: bool = False
    shard: tuple[int, int] = (0, 1)
    """(I, N): every Nth scene, from the one numbered I."""


def planned(
    jobs: Sequence[Job], outputs: Outputs, writing: Writing, also_read: Sequence[Path] = ()
) -> list[Job]:
    """The jobs to do, once it is sure that they replace no input, each other, or a user's file."""
    outputs.require_fitting(len(jobs))
    plans = [(job, outputs.paths(job.name, job.files)) for job in jobs]
    everything = [path for _, paths in plans for path in paths.values()]
    for name, count in Counter(str(path.absolute()).casefold() for path in everything).items():
        if count > 1:
            path = next(path for path in everything if str(path.absolute()).casefold() == name)
            raise SanetError(
                f"{path}: {count} results would be written to this one file; "
                "rename the scenes, or give each its own output"
            )
    inputs = {file for job in jobs for file in job.files} | set(also_read)
    require_outside({path.parent for path in everything}, (f for job in jobs for f in job.folders))
    first, step = writing.shard
    plans = share = plans[first % step :: step]
    if writing.skip_existing:
        plans = [(job, paths) for job, paths in share if not _is_done(paths)]
        log.info("Skipping %d of %d scenes, which are done", len(share) - len(plans), len(share))
    files = [path for _, paths in plans for path in paths.values()]
    require_replaceable(files, writing.overwrite, inputs)
    return [job for job, _ in plans]


def predict(
    model: Model, jobs: Sequence[Job], outputs: MaskOutputs, prompt: Prompt, summarise: bool
) -> Iterator[Report]:
    """With `summarise`, each report describes the subject too."""

    def read(job: Job) -> Any:
        capture = Capture(job.open())
        prompt.require_within(capture.name, capture.size)
        return capture, prepared(capture, model.card.inputs)

    def encode(reading: Any) -> Session:
        return Session(model.engine, model.segmenter, *reading)

    def finish(session: Session) -> Report:
        prediction = session.predict(**vars(prompt))
        brief = {"status": prediction.status, "confidence": prediction.confidence}
        report = prediction.summary() if summarise else brief
        return report | {kind: str(path) for kind, path in outputs.write(prediction).items()}

    if prompt and jobs:
        model.segmenter()  # if it cannot be had, that is said once
    # While the network runs, the next scene is read and the last is written.
    sessions = ahead(partial(_attempt, encode), ahead(partial(_attempt, read), jobs))
    for job, session in zip(jobs, tracked(sessions, "Predicting", len(jobs)), strict=True):
        yield _report(job, _attempt(finish, session))


def fuse(jobs: Sequence[Job], outputs: FusionOutputs, reference: int | None) -> Iterator[Report]:
    def fused(job: Job) -> Report:
        scene = job.open()
        if job.reading.group and not scene.stack:
            return {"status": "photograph"}
        capture = Capture(scene, reference, fuse=True)
        paths = outputs.write(capture, job.files)
        return {"status": "fused", "slices": len(capture.usable), "fusion": str(paths["fusion"])}

    for job in tracked(jobs, "Scenes", len(jobs)):
        yield _report(job, _attempt(fused, job))


def _is_done(paths: dict[str, Any]) -> bool:
    """A scene may rightly have no sharpest slice, or lack its first."""
    return all(
        path.parent.exists() if kind in ("autofocus", "aligned") else path.exists()
        for kind, path in paths.items()
    )


def _attempt(work: Callable[[Any], Result], argument: Any) -> Result | Exception:
    """An earlier step's error is passed on."""
    try:
        return argument if isinstance(argument, Exception) else work(argument)
    except Exception as error:
        return error.with_traceback(None)  # whose frames would keep the scene in memory


def _report(job: Job, outcome: Report | Exception) -> Report:
    if isinstance(outcome, Exception):
        known = isinstance(outcome, SanetError | OSError)
        outcome = {"status": "error", "error": f"{job.name}: " * (not known) + described(outcome)}
    return {"scene": job.name} | outcome
