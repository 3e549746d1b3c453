"""Our own results among a user's inputs, which are read only where they are meant."""

import os
from collections.abc import Collection, Sequence
from enum import IntEnum
from pathlib import Path

from sanet.errors import listing
from sanet.io.names import is_visible
from sanet.io.stacks import STACK_SUFFIXES
from sanet.progress import log
from sanet.results.records import EDITS, Kind, kind_of, read_record
from sanet.results.sources import digest_file

SCENE_KINDS: tuple[Kind, ...] = "fusion", "image", "slice"
"""The results that show a scene, and so can be the input of more work."""


class Rank(IntEnum):
    """How likely a path is to be meant as an input. The likeliest is the lowest."""

    ORIGINAL = 0
    SCENE_RESULT = 1
    OTHER_RESULT = 2
    NO_PICTURE = 3


def rank_of(path: Path) -> Rank:
    """A file's rank; or a folder's, which is that of the likeliest picture anywhere in it."""
    if not path.is_dir():
        kind = kind_of(path)
        if kind is None:
            return Rank.ORIGINAL
        return Rank.SCENE_RESULT if kind in SCENE_KINDS else Rank.OTHER_RESULT
    best = Rank.NO_PICTURE
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = filter(is_visible, inner)
        for name in filter(is_visible, names):
            if os.path.splitext(name)[1].lower() in STACK_SUFFIXES:
                best = min(best, rank_of(Path(folder, name)))
            if best == Rank.ORIGINAL:
                return best
    return best


def choose_likeliest(paths: Sequence[Path]) -> list[Path]:
    """The originals; if there are none, the results that show scenes; or else all the rest."""
    ranks = {path: rank_of(path) for path in paths}
    best = min(ranks.values(), default=None)
    say_left_out([path for path in paths if best != ranks[path] != Rank.NO_PICTURE])
    return [path for path in paths if ranks[path] == best != Rank.NO_PICTURE]


def choose_slices(files: Sequence[Path]) -> list[Path]:
    """As `choose_likeliest`; but where our slices are the most, the others are retouched ones."""
    kinds = [kind_of(file) for file in files]
    if kinds.count("slice") > kinds.count(None):
        return choose_kinds(files, {"slice"})
    return choose_likeliest(files) if any(kinds) else list(files)


def choose_kinds(files: Sequence[Path], kinds: Collection[str]) -> list[Path]:
    """The originals, and the results of these kinds."""
    others = {file for file in files if kind_of(file) not in (None, *kinds)}
    say_left_out([file for file in files if file in others])
    return [file for file in files if file not in others]


def choose_truths(files: Sequence[Path]) -> list[Path]:
    """A data set's masks. A mask that we predicted is no truth until its user corrects it."""
    masks = choose_kinds(files, {"label", "mask"})
    predicted = set(filter(_is_uncorrected_prediction, masks))
    if predicted:
        names = listing([mask for mask in masks if mask in predicted], 3)
        log.info("Left out, as sanet's own predictions are no truth unless named: %s", names)
    return [mask for mask in masks if mask not in predicted]


def say_left_out(results: Sequence[Path]) -> None:
    if results:
        log.info("Left out, as sanet's own results: %s", listing(results, 3))


def _is_uncorrected_prediction(path: Path) -> bool:
    record = read_record(path)
    if not record or record.kind != "mask" or record.settings.get(EDITS):
        return False
    return digest_file(path) == record.digest
