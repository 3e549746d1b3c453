"""Our own results among a user's inputs, which are read only where they are meant."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from pathlib import Path

from sanet.errors import join_names
from sanet.io.formats import STACK_SUFFIXES
from sanet.io.names import is_visible
from sanet.progress import log
from sanet.results.records import EDITS, Kind, read_kind, read_record
from sanet.results.sources import digest_file

SCENE_KINDS: tuple[Kind, ...] = "fusion", "image", "slice"
"""The results that show a scene, and so can be the input of more work."""


class Rank(IntEnum):
    """How likely a path is to be meant as an input. The likeliest is the lowest."""

    ORIGINAL = 0
    SCENE_RESULT = 1
    OTHER_RESULT = 2
    NO_PICTURE = 3


RESULT_RANKS = Rank.SCENE_RESULT, Rank.OTHER_RESULT


def rank_path(path: Path) -> Rank:
    """A file's rank; or a folder's, which is that of the likeliest picture anywhere in it."""
    if not path.is_dir():
        if path.suffix.lower() not in STACK_SUFFIXES:
            return Rank.NO_PICTURE
        kind = read_kind(path)
        if kind is None:
            return Rank.ORIGINAL
        return Rank.SCENE_RESULT if kind in (*SCENE_KINDS, "label") else Rank.OTHER_RESULT
    best = Rank.NO_PICTURE
    for folder, inner, names in os.walk(path, followlinks=True):
        inner[:] = filter(is_visible, inner)
        for name in filter(is_visible, names):
            best = min(best, rank_path(Path(folder, name)))
            if best == Rank.ORIGINAL:
                return best
    return best


def choose_likeliest(files: Sequence[Path]) -> list[Path]:
    """The originals; if there are none, the results that show scenes; or else all the rest."""
    return _keep_likeliest({file: read_kind(file) for file in files})


def choose_photographs(files: Sequence[Path]) -> list[Path]:
    """As `choose_likeliest`; but where most are our fusions, the others are retouched ones."""
    kinds = {file: read_kind(file) for file in files}
    counts = Counter(kinds.values())
    if counts["fusion"] > counts[None]:
        return _keep(kinds, {None, "fusion"})
    return _keep_likeliest(kinds)


def choose_slices(files: Sequence[Path]) -> list[Path]:
    """As `choose_likeliest`; but a set of our slices stays whole when some are retouched.

    An editor may drop our tag. Such slices are then the fewer, or still have the set's names.
    """
    kinds = {file: read_kind(file) for file in files}
    counts = Counter(kinds.values())
    stems = [file.stem for file in files if kinds[file] in (None, "slice")]
    forms = {re.sub(r"\d", "0", stem) for stem in stems}
    named_as_one_set = len(forms) == 1 and len(set(stems)) == len(stems)
    is_one_set = named_as_one_set or counts["slice"] > counts[None]
    chosen = set(_keep(kinds, {None, "slice"}) if is_one_set else _keep_likeliest(kinds))
    return [file for file in files if file in chosen]  # a list of slices may repeat one


def choose_images(files: Sequence[Path]) -> list[Path]:
    """A data set's images. They may be fusions, or any results if there is nothing else."""
    kinds = {file: read_kind(file) for file in files}
    wanted = {None, *SCENE_KINDS}
    return _keep(kinds, wanted) if wanted & set(kinds.values()) else list(files)


def choose_kinds(files: Sequence[Path], kinds: Collection[str]) -> list[Path]:
    """The originals, and the results of these kinds."""
    return _keep({file: read_kind(file) for file in files}, {None, *kinds})


def choose_truths(files: Sequence[Path]) -> list[Path]:
    """A data set's masks. A mask that we predicted is no truth until its user corrects it."""
    masks = choose_kinds(files, {"label", "mask"})
    predicted = set(filter(_is_uncorrected_prediction, masks))
    if predicted:
        names = join_names([mask for mask in masks if mask in predicted], 3)
        log.info("Left out, as sanet's own predictions are no truth unless named: %s", names)
    return [mask for mask in masks if mask not in predicted]


def say_left_out(results: Sequence[Path]) -> None:
    if results:
        log.info("Left out, as sanet's own results: %s", join_names(results, 3))


def _keep_likeliest(kinds: Mapping[Path, str | None]) -> list[Path]:
    found = set(kinds.values())
    if None in found:
        return _keep(kinds, {None})
    return _keep(kinds, found & set(SCENE_KINDS) or found)


def _keep(kinds: Mapping[Path, str | None], wanted: Collection[str | None]) -> list[Path]:
    """None stands for an original."""
    say_left_out([file for file, kind in kinds.items() if kind not in wanted])
    return [file for file, kind in kinds.items() if kind in wanted]


def _is_uncorrected_prediction(path: Path) -> bool:
    record = read_record(path)
    if not record or record.kind != "mask" or record.settings.get(EDITS):
        return False
    return digest_file(path) == record.digest
