"""What `predict` and `fuse` share: their options for reading and writing, and their ending."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from sanet.cli import options
from sanet.errors import SanetError
from sanet.progress import log

if TYPE_CHECKING:
    from sanet.batch.jobs import Reading
    from sanet.batch.planning import Writing
    from sanet.batch.running import Report

Frames = Annotated[
    str | None,
    Option(metavar="FIRST:LAST[:STEP]", help="Use only these slices: from 0, both included."),
]
Group = Annotated[
    str | None,
    Option(
        metavar="auto|N",
        help="A scene holds many stacks: split it by time and content, or every N frames.",
    ),
]
SkipExisting = Annotated[
    bool,
    Option(
        "--skip-existing",
        help="Keep the files that are up to date, or that you edited, and do the rest.",
    ),
]
Shard = Annotated[
    str | None,
    Option(metavar="I/N", help="Do one of N shares of the scenes; I counts from 0 or 1."),
]
KeepGps = Annotated[
    bool, Option("--keep-gps", help="Copy the camera's position along with the other EXIF.")
]


def reading(grid: str | None, frames: str | None, no_align: bool, group: str | None) -> "Reading":
    from sanet.batch.jobs import Reading

    if group and grid:
        raise SanetError("--group splits stacks, and --grid reads views; give one of them")
    if group and not re.fullmatch(r"auto|[1-9]\d*", group):
        raise SanetError(f"--group {group}: write auto, or the number of frames in each stack")
    chosen = None
    if frames:
        match = re.fullmatch(r"(\d+):(\d+)(?::([1-9]\d*))?", frames.replace(" ", ""))
        if not match or int(match[1]) > int(match[2]):
            raise SanetError(f"--frames {frames}: write FIRST:LAST or FIRST:LAST:STEP, such as 2:9")
        chosen = range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))
    size = int(group) if group and group != "auto" else None
    return Reading(
        options.grid_shape(grid), chosen, not no_align, "auto" if group == "auto" else size
    )


def writing(overwrite: bool, skip_existing: bool, shard: str | None) -> "Writing":
    from sanet.batch.planning import Writing

    match = re.fullmatch(r"(\d+)/([1-9]\d*)", shard or "0/1")
    if not match or int(match[1]) > int(match[2]):
        raise SanetError(f"--shard {shard}: write I/N, such as 0/4, with I no more than N")
    return Writing(overwrite, skip_existing, (int(match[1]), int(match[2])))


def followed(reports: "Iterable[Report]", total: int) -> "Iterator[Report]":
    """Passes the reports on and says their errors. The exit status is 1 if there was one."""
    done = failed = 0
    try:
        for report in reports:
            if report["status"] == "error":
                log.error("error: %s", report["error"])
            done, failed = done + 1, failed + (report["status"] == "error")
            yield report
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"{done - failed} of {total} scenes are done; add --skip-existing to go on"
        ) from None
    if failed:
        if failed < total:
            log.error("%d of %d scenes failed; the others are written", failed, total)
        raise Exit(1)
