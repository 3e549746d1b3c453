"""What `predict` and `fuse` share: their options for reading and writing, and their ending."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from sanet.cli import options
from sanet.errors import SanetError
from sanet.progress import log

if TYPE_CHECKING:
    from sanet.batch.jobs import Reading
    from sanet.batch.planning import Writing
    from sanet.batch.running import Report

SkipExisting = Annotated[
    bool,
    Option(
        "--skip-existing",
        help="Keep the files that are up to date, or that you edited, and do the rest.",
    ),
]
KeepGps = Annotated[
    bool, Option("--keep-gps", help="Copy the camera's position along with the other EXIF.")
]


@dataclass
class ReadingOptions:
    no_align: options.NoAlign = False
    frames: Annotated[
        str | None,
        Option(metavar="FIRST:LAST[:STEP]", help="Use only these slices: from 0, both included."),
    ] = None
    group: Annotated[
        str | None,
        Option(
            metavar="auto|N",
            help="A scene holds many stacks: split it by time and content, or every N frames.",
        ),
    ] = None
    grid: options.GridShape = None

    def parse(self) -> "Reading":
        from sanet.batch.jobs import Reading

        if self.group and self.grid:
            raise SanetError("--group splits stacks, and --grid reads views", "give one of them")
        grid = options.parse_grid(self.grid)
        return Reading(
            grid, _parse_frames(self.frames), not self.no_align, _parse_group(self.group)
        )


@dataclass
class WritingOptions:
    overwrite: options.Overwrite = False
    skip_existing: SkipExisting = False
    shard: Annotated[
        str | None,
        Option(metavar="I/N", help="Do one of N shares of the scenes; I counts from 0 or 1."),
    ] = None

    def parse(self) -> "Writing":
        from sanet.batch.planning import Writing

        match = re.fullmatch(r"(\d+)/([1-9]\d*)", self.shard or "0/1")
        if not match or int(match[1]) > int(match[2]):
            raise SanetError(f"--shard {self.shard}: write I/N, such as 0/4, with I no more than N")
        return Writing(self.overwrite, self.skip_existing, (int(match[1]), int(match[2])))


def follow(reports: "Iterable[Report]", total: int, show: "Callable[[Report], None]") -> int:
    """Say each scene's error and `show` its report, as they come. Returns how many failed."""
    done = failed = 0
    try:
        for report in reports:
            if report["status"] == "error":
                log.error("error: %s", report["error"])
                failed += 1
            else:
                done += 1
            show(report)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"{done} of {total} scenes are done; add --skip-existing to go on"
        ) from None
    if failed and done:
        log.error("%d of %d scenes failed; the others are written", failed, total)
    return failed


def _parse_frames(text: str | None) -> range | None:
    if not text:
        return None
    match = re.fullmatch(r"(\d+):(\d+)(?::([1-9]\d*))?", text.replace(" ", ""))
    if not match or int(match[1]) > int(match[2]):
        raise SanetError(f"--frames {text}: write FIRST:LAST or FIRST:LAST:STEP, such as 2:9")
    return range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))


def _parse_group(text: str | None) -> int | Literal["auto"] | None:
    if text == "auto":
        return "auto"
    if text and not re.fullmatch(r"[1-9]\d*", text):
        raise SanetError(f"--group {text}: write auto, or the number of frames in each stack")
    return int(text) if text else None
