"""Tell apart the stacks that lie in one folder, as on a camera's card."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs

from sanet import __version__
from sanet.capture import checks
from sanet.errors import Remedy, SanetError
from sanet.io.images import share_gain
from sanet.io.picture import Picture, Stack
from sanet.io.writing import write_text
from sanet.progress import track
from sanet.results.sources import Source
from sanet.threads import prefetch

Grouping = int | Literal["auto"]

LEAST_PAUSE = 3
"""In seconds. A pause ends a stack if it is longer than this, and than `PAUSE` usual intervals."""
PAUSE = 5


def split_into_stacks(
    frames: Stack, grouping: Grouping, source: Path, files: Sequence[Path]
) -> list[Stack]:
    """The stacks among the `frames` of these `files`, which lie at `source`."""
    if grouping != "auto":
        if len(frames) % grouping:
            raise SanetError(
                f"{source}: {len(frames)} frames do not divide into stacks of {grouping}",
                "check the number",
                Remedy("use", "--group", "auto"),
            )
        starts = set(range(0, len(frames), grouping))
    else:
        starts = _find_starts(frames, files)
    return [frames[start:stop] for start, stop in pairwise([*sorted(starts), len(frames)])]


def _find_starts(frames: Stack, files: Sequence[Path]) -> set[int]:
    """This decodes every frame, so its answer is cached for resumed batches and other shards."""
    stamp = Source(__version__, files).stamp
    cached = platformdirs.user_cache_path("sanet", False) / "groups" / f"{stamp}.json"
    with suppress(OSError, ValueError):
        return set(json.loads(cached.read_bytes()))
    starts = {0} | _find_new_takes(frames) | _find_pauses(frames) | _find_new_scenes(frames)
    with suppress(OSError):
        write_text(cached, json.dumps(sorted(starts)))
    return starts


def _find_new_takes(frames: Stack) -> set[int]:
    """Where a name's last number starts again, as from scan_1_09 to scan_2_00."""
    names = [re.fullmatch(r"(.*?)(\d+)\D*", Path(each.label).stem) for each in frames]
    return {
        index
        for index, (one, other) in enumerate(pairwise(names), start=1)
        if one and other and one[1] != other[1] and int(other[2]) <= min(1, int(one[2]) - 1)
    }


def _find_pauses(frames: Stack) -> set[int]:
    gaps = np.abs(np.diff([each.metadata.taken or np.nan for each in frames]))
    if np.isnan(gaps).all():
        return set()
    longest = max(LEAST_PAUSE, PAUSE * np.nanmedian(gaps))
    return {int(index) + 1 for index in np.flatnonzero(gaps > longest)}


def _find_new_scenes(frames: Stack) -> set[int]:
    """A blank frame stays with the stack before it, and is left out there."""

    def outline(frame: Picture) -> np.ndarray:
        return checks.draw_outline(share_gain([frame])[0])

    starts, last = set(), None
    for index, shapes in enumerate(track(prefetch(outline, frames), "Grouping", len(frames))):
        frame, before = frames[index], frames[max(index - 1, 0)]
        if sorted(frame.size) != sorted(before.size):
            starts.add(index)
        if not checks.has_shapes(shapes):
            continue
        # A camera that points down may turn a frame of the same stack.
        turned = frame.metadata.orientation != before.metadata.orientation
        views = [np.rot90(shapes, turn).copy() for turn in range(4 if turned else 1)]
        if last is not None and not any(checks.are_related(last, view) for view in views):
            starts.add(index)
        last = shapes
    return starts
