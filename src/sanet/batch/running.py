"""Many scenes to their files. One bad scene does not stop the others."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from sanet.batch.outputs import FusionOutputs, MaskOutputs
from sanet.batch.planning import Plan
from sanet.capture.capture import Capture
from sanet.errors import SanetError, describe_error
from sanet.inference.model import Model
from sanet.inference.prompt import Prompt
from sanet.inference.session import Session
from sanet.io.picture import Floats
from sanet.progress import track
from sanet.threads import prefetch

Report = dict[str, Any]
"""A scene's name and status, and its files or its error."""
Result = TypeVar("Result")


def predict(
    model: Model, plans: Sequence[Plan], outputs: MaskOutputs, prompt: Prompt, summarise: bool
) -> Iterator[Report]:
    """With `summarise`, each report describes the subject too."""

    def read(plan: Plan) -> tuple[Capture, tuple[Floats, Floats]]:
        capture = Capture(plan.open())
        prompt.require_within(capture.name, capture.size)
        return capture, model.prepare(capture)

    def encode(reading: tuple[Capture, tuple[Floats, Floats]]) -> Session:
        return model.encode(*reading)

    def finish(plan: Plan, session: Session) -> Report:
        prediction = session.predict(**vars(prompt))
        brief: Report = {"status": prediction.status, "confidence": prediction.confidence}
        report = prediction.summary() if summarise else brief
        outputs.write(prediction, plan)
        if "cutout" in plan.due:
            report["doubts"] = list(prediction.doubts)
        paths = {kind: output.path for kind, output in plan.outputs.items()}
        return report | {kind: str(path) for kind, path in paths.items() if path.exists()}

    if prompt and plans:
        model.load_segmenter()  # if it cannot be had, that is said once
    # While the network runs, the next scene is read and the last is written.
    sessions = prefetch(partial(_attempt, encode), prefetch(partial(_attempt, read), plans))
    for plan, session in zip(plans, track(sessions, "Predicting", len(plans)), strict=True):
        yield _report(plan, _attempt(partial(finish, plan), session))


def fuse(plans: Sequence[Plan], outputs: FusionOutputs) -> Iterator[Report]:
    def fuse_one(plan: Plan) -> Report:
        scene = plan.open()
        if not (plan.job.named or scene.stack or scene.views):
            return {"status": "photograph"}
        capture = Capture(scene, outputs.reference).fused
        outputs.write(capture, plan)
        places = [
            output.path.parent if kind == "slice" else output.path
            for kind, output in plan.due.items()
        ]
        return {"status": "fused", "slices": len(capture.usable), "written": places}

    for plan in track(plans, "Scenes", len(plans)):
        yield _report(plan, _attempt(fuse_one, plan))


def _attempt(work: Callable[[Any], Result], argument: Any) -> Result | Exception:
    """An earlier step's error is passed on."""
    try:
        return argument if isinstance(argument, Exception) else work(argument)
    except Exception as error:
        return error.with_traceback(None)  # whose frames would keep the scene in memory


def _report(plan: Plan, outcome: Report | Exception) -> Report:
    name = plan.job.name
    if isinstance(outcome, Exception):
        message = describe_error(outcome)
        if not isinstance(outcome, SanetError | OSError):  # only those name their files
            message = f"{name}: {message}"
        outcome = {"status": "error", "error": message}
    return {"scene": name} | outcome
