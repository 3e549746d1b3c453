from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import batches, options
from sanet.progress import log


def fuse(
    scenes: Annotated[list[Path], Argument(help="Stack files, or folders of slices or views.")],
    output: Annotated[
        Path,
        Option("--output", "-o", help="A folder, or one scene's image; PNG and TIFF keep 16 bits."),
    ],
    depth: Annotated[
        Path | None,
        Option(help="Also write the depth: a 16-bit PNG, a float TIFF in slices, or a folder."),
    ] = None,
    slice_map: Annotated[
        Path | None, Option(help="Also write each pixel's sharpest slice, counted from 0.")
    ] = None,
    aligned: Annotated[Path | None, Option(help="Also write the aligned slices here.")] = None,
    crop: Annotated[bool, Option("--crop", help="Crop to what every slice covers.")] = False,
    reference: Annotated[
        int | None,
        Option(help="The slice whose frame to keep, counted from 0; by default the middle one."),
    ] = None,
    no_align: options.NoAlign = False,
    frames: batches.Frames = None,
    group: batches.Group = None,
    grid: options.GridShape = None,
    keep_gps: batches.KeepGps = False,
    overwrite: options.Overwrite = False,
    skip_existing: batches.SkipExisting = False,
    shard: batches.Shard = None,
) -> None:
    """Align each focal stack and merge it into one sharp image."""
    from sanet.inference import batch
    from sanet.inference.jobs import scene_jobs
    from sanet.inference.outputs import FusionOutputs

    writing = batches.writing(overwrite, skip_existing, shard)
    outputs = FusionOutputs(output, depth, slice_map, aligned, crop, keep_gps)
    jobs = scene_jobs(scenes, batches.reading(grid, frames, no_align, group))
    jobs = batch.planned(jobs, outputs, writing)
    for report in batches.followed(batch.fuse(jobs, outputs, reference), len(jobs)):
        if report["status"] == "fused":
            log.info("Fused %d slices into %s", report["slices"], report["fusion"])
        elif report["status"] == "photograph":
            log.info("%s: is one photograph, with nothing to fuse", report["scene"])
