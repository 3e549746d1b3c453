import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from sanet.cli import batches
from sanet.cli.groups import DatasetOptions, ModelOptions
from sanet.cli.predict_options import ClickOptions, CutoutOptions, SceneOptions
from sanet.errors import join_names
from sanet.progress import log

if TYPE_CHECKING:
    from sanet.batch.planning import Plan
    from sanet.batch.running import Report
    from sanet.batch.targets import Target

MOST_NAMED = 100


def predict(
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="A folder, or one scene's mask file.")
    ],
    scenes: SceneOptions,
    cutouts: CutoutOptions,
    clicks: ClickOptions,
    *,
    preview: Annotated[
        bool, Option("--preview", help="Also write input, map and overlay in one picture.")
    ] = False,
    autofocus: Annotated[
        bool, Option("--autofocus", help="Also write the slice in which the subject is sharpest.")
    ] = False,
    as_json: Annotated[
        bool, Option("--json", help="Print each subject's box, area, confidence and best slice.")
    ] = False,
    keep_gps: batches.KeepGps = False,
    network: ModelOptions,
    reading: batches.ReadingOptions,
    writing: batches.WritingOptions,
    dataset: DatasetOptions,
) -> None:
    """Write a saliency mask for each scene."""
    from sanet.batch import running
    from sanet.batch.outputs import MaskOutputs
    from sanet.batch.planning import plan_batch
    from sanet.batch.targets import Target
    from sanet.inference.model import find_model_file
    from sanet.results.sources import digest_file

    target, prompt, what_to_write = Target.parse(output), clicks.parse(), writing.parse()
    jobs = scenes.find_jobs(dataset, reading.parse(), target.folder)
    settings = {
        "model": digest_file(find_model_file(network.model, network.device)),
        **vars(prompt),
    }
    outputs = MaskOutputs(target, settings, cutouts.parse(), preview, autofocus, keep_gps)
    also_read = [Path(cutouts.background)] if cutouts.background else []
    plans = plan_batch(jobs, outputs, what_to_write, also_read)
    if not plans:
        return
    finished = []

    def show(report: running.Report) -> None:
        if report["status"] == "no subject":
            log.info("%s: no subject", report["scene"])
        if report["status"] != "error":
            finished.append(report)
        if as_json:
            print(json.dumps(report), flush=True)

    reports = running.predict(network.load(), plans, outputs, prompt, as_json)
    failed = batches.follow(reports, len(plans), show)
    if not failed:
        log.info("Wrote %s", _describe(plans, target))
    _name_doubtful(finished)
    if failed:
        raise Exit(1)


def _name_doubtful(reports: "Sequence[Report]") -> None:
    """Lines that a long batch's progress would hide are said again at its end."""
    from sanet.inference.confidence import LOOK_BELOW

    empty = [report["scene"] for report in reports if report["status"] == "no subject"]
    if empty:
        log.info(
            "Nothing was found in %s; --point X,Y selects a thing", join_names(empty, MOST_NAMED)
        )
    doubtful = []
    for report in sorted(reports, key=lambda report: (report["confidence"], report["scene"])):
        doubts = report.get("doubts", [])
        if report["status"] == "subject" and (doubts or report["confidence"] < LOOK_BELOW):
            reasons = ", ".join([f"{report['confidence']:.2f}", *doubts])
            doubtful.append(f"{report['scene']} ({reasons})")
    if doubtful:
        log.info("Worth a look, the least confident first: %s", join_names(doubtful, MOST_NAMED))


def _describe(plans: "Sequence[Plan]", target: "Target") -> str:
    """As in "2 masks, 2 cut-outs to out". It names the masks where they are not NAME.png."""
    written = [output for plan in plans for output in plan.due.values() if output.path.exists()]
    counts = Counter(output.kind for output in written)
    nouns = {"cutout": "cut-out", "autofocus": "sharp slice"}
    files = []
    for kind, count in counts.items():
        noun = nouns.get(kind, kind)
        files.append(f"{count} {noun}s" if count > 1 else f"1 {noun}")
    text = f"{join_names(files) or 'nothing'} to {target.path}"
    if any(output.path.stem.endswith(".mask") for output in written) and not target.is_file:
        return f"{text}; masks are called NAME.mask.png, as NAME.png was taken"
    return text
