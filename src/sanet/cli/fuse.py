from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from sanet.cli import batches
from sanet.errors import join_names
from sanet.progress import log


def fuse(
    scenes: Annotated[
        list[Path], Argument(help="Stack files, folders of slices or views, or folders of those.")
    ],
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A folder, or one scene's image; PNG and TIFF keep 16 bits.",
        ),
    ],
    depth: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="Also write the depth: a 16-bit PNG, a float TIFF in slices, or a folder.",
        ),
    ] = None,
    slice_map: Annotated[
        str | None,
        Option(metavar="PATH", help="Also write each pixel's sharpest slice, counted from 0."),
    ] = None,
    aligned: Annotated[
        str | None, Option(metavar="FOLDER", help="Also write the aligned slices here.")
    ] = None,
    crop: Annotated[bool, Option("--crop", help="Crop to what every slice covers.")] = False,
    reference: Annotated[
        int | None,
        Option(help="The slice whose frame to keep, counted from 0; by default the middle one."),
    ] = None,
    keep_gps: batches.KeepGps = False,
    *,
    reading: batches.ReadingOptions,
    writing: batches.WritingOptions,
) -> None:
    """Align each focal stack and merge it into one sharp image."""
    from sanet.batch import running
    from sanet.batch.discovery import find_jobs
    from sanet.batch.outputs import FusionOutputs
    from sanet.batch.planning import plan_batch
    from sanet.batch.targets import Target

    what_to_write = writing.parse()
    outputs = FusionOutputs(
        Target.parse(output),
        Target.parse(depth) if depth else None,
        Target.parse(slice_map) if slice_map else None,
        Target.parse(aligned) if aligned else None,
        crop,
        keep_gps,
        reference,
    )
    plans = plan_batch(find_jobs(scenes, reading.parse(), outputs.folders), outputs, what_to_write)
    if batches.follow(running.fuse(plans, outputs), len(plans), _show):
        raise Exit(1)


def _show(report: dict[str, Any]) -> None:
    if report["status"] == "fused":
        log.info("Fused %d slices into %s", report["slices"], join_names(report["written"]))
    elif report["status"] == "photograph":
        log.info("%s: is one photograph, with nothing to fuse", report["scene"])
