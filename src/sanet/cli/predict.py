import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sanet.cli import batches, options
from sanet.defaults import MARGIN
from sanet.errors import SanetError, listing
from sanet.progress import log

if TYPE_CHECKING:
    from sanet.batch.planning import Plan
    from sanet.batch.targets import Target


def predict(
    output: Annotated[
        str, Option("--output", "-o", metavar="PATH", help="A folder, or one scene's mask file.")
    ],
    scenes: Annotated[
        list[Path] | None,
        Argument(
            help="Photographs, stack files, folders of slices or views, or folders of those.",
            show_default=False,
        ),
    ] = None,
    image: Annotated[Path | None, Option(help="One scene's all-in-focus image.")] = None,
    stack: Annotated[Path | None, Option(help="One scene's stack: a folder or a file.")] = None,
    data: Annotated[
        Path | None, Option(help="A data set, or a folder of single photographs.")
    ] = None,
    cutout: Annotated[
        bool, Option("--cutout", help="Also write the subject with transparency.")
    ] = False,
    background: Annotated[
        str | None,
        Option(metavar="COLOUR|FILE|blur", help="Write the cut-out on this background."),
    ] = None,
    crop: Annotated[
        bool, Option("--crop", help="Write the cut-out cropped to the subject.")
    ] = False,
    margin: Annotated[
        float, Option(min=0, max=1000, help="With --crop: in percent of the subject's longer side.")
    ] = MARGIN,
    jpeg: Annotated[
        bool, Option("--jpeg", help="Write the cut-out as JPEG, which needs a background.")
    ] = False,
    points: Annotated[
        list[str] | None,
        Option("--point", metavar="X,Y", help="Select the thing at this pixel; repeat for more."),
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="X,Y", help="Leave out the thing at this pixel.")
    ] = None,
    box: Annotated[
        str | None, Option(metavar="L,T,R,B", help="Select the thing that fills this box.")
    ] = None,
    add: Annotated[
        bool, Option("--add", help="Add what is selected to the automatic subject.")
    ] = False,
    preview: Annotated[
        bool, Option("--preview", help="Also write input, map and overlay in one picture.")
    ] = False,
    autofocus: Annotated[
        bool, Option("--autofocus", help="Also write the slice in which the subject is sharpest.")
    ] = False,
    as_json: Annotated[
        bool, Option("--json", help="Print each subject's box, area, confidence and best slice.")
    ] = False,
    model: options.ModelName = "default",
    device: options.Device = "auto",
    backbones: options.Backbones = None,
    plugins: options.Plugins = None,
    no_align: options.NoAlign = False,
    frames: batches.Frames = None,
    group: batches.Group = None,
    grid: options.GridShape = None,
    keep_gps: batches.KeepGps = False,
    overwrite: options.Overwrite = False,
    skip_existing: batches.SkipExisting = False,
    shard: batches.Shard = None,
    split: options.Split = None,
    scene_list: options.SceneList = None,
    images: options.Images = None,
    stacks: options.Stacks = None,
) -> None:
    """Write a saliency mask for each scene."""
    import sanet
    from sanet.batch import running
    from sanet.batch.discovery import find_jobs
    from sanet.batch.jobs import dataset_jobs, pair_job
    from sanet.batch.outputs import MaskOutputs
    from sanet.batch.planning import plan_batch
    from sanet.batch.targets import Target
    from sanet.inference.backgrounds import open_background
    from sanet.inference.clicks import Prompt
    from sanet.inference.confidence import LOOK_BELOW
    from sanet.inference.model import find_model_file
    from sanet.results.sources import digest_file

    if [bool(scenes), bool(image or stack), bool(data)].count(True) != 1:
        raise SanetError("give scenes, or --image and --stack, or --data: one of the three")
    if not data and (split or scene_list or images or stacks):
        raise SanetError("--split, --list, --images and --stacks describe a data set; add --data")
    if group and not scenes:
        raise SanetError("--group splits a folder of frames; give that folder as the scene")
    reading = batches.reading(grid, frames, no_align, group)
    writing = batches.writing(overwrite, skip_existing, shard)
    target = Target.parse(output)
    if data:
        dataset = sanet.open_dataset(data, split, scene_list, sanet.Folders(images, None, stacks))
        jobs = dataset_jobs(dataset, reading)
    elif scenes:
        jobs = find_jobs(scenes, reading, [target.folder])
    else:
        jobs = [pair_job(image, stack, reading)]
    prompt = Prompt(
        tuple(options.numbers("--point", text, "X,Y") for text in points or ()),
        tuple(options.numbers("--exclude", text, "X,Y") for text in exclude or ()),
        None if box is None else options.numbers("--box", box, "LEFT,TOP,RIGHT,BOTTOM"),
        add,
    )
    behind = None if background is None else open_background(background)
    cutout = cutout or crop or jpeg or bool(behind)
    settings = {"model": digest_file(find_model_file(model, device)), **vars(prompt)}
    outputs = MaskOutputs(
        target, settings, cutout, preview, autofocus, keep_gps, behind, crop, margin, jpeg
    )
    plans = plan_batch(jobs, outputs, writing, [Path(background)] if background else [])
    if not plans:
        return
    reports = running.predict(sanet.load(model, device, backbones), plans, outputs, prompt, as_json)
    doubted = []
    try:
        for report in batches.followed(reports, len(plans)):
            if report["status"] == "no subject":
                log.info("%s: no subject", report["scene"])
            if report.get("confidence", 1) < LOOK_BELOW:
                doubted.append((report["confidence"], report["scene"]))
            if as_json:
                print(json.dumps(report), flush=True)
        log.info("Wrote %s", _describe(plans, target))
    except KeyboardInterrupt:
        doubted.clear()
        raise
    finally:
        if names := [f"{name} ({value:.2f})" for value, name in sorted(doubted)]:
            log.info("Worth a look, the least confident first: %s", listing(names, 100))


def _describe(plans: "Sequence[Plan]", target: "Target") -> str:
    """As in "2 masks, 2 cut-outs to out". It names the masks where they are not NAME.png."""
    written = [output for plan in plans for output in plan.due.values() if output.path.exists()]
    counts = Counter(output.kind for output in written)
    nouns = {"cutout": "cut-out", "autofocus": "sharp slice"}
    files = [
        f"{count} {nouns.get(kind, kind)}{'s' * (count > 1)}" for kind, count in counts.items()
    ]
    text = f"{listing(files) or 'nothing'} to {target.path}"
    if any(output.path.stem.endswith(".mask") for output in written) and not target.is_file:
        return f"{text}; masks are called NAME.mask.png, as NAME.png was taken"
    return text
