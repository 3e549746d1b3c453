"""What a wildcard such as photos/* names beside the scenes: earlier results, and sidecar files.

The shell has expanded it before we see it, so only the names can tell.
"""

from collections.abc import Mapping
from pathlib import Path

from sanet.capture.opening import name_scene
from sanet.io.formats import STACK_SUFFIXES
from sanet.io.names import list_files, list_folders, read_stem
from sanet.results.inputs import Rank


def find_bycatch(ranks: Mapping[Path, Rank], grouped: bool) -> set[Path]:
    """Those of a command's paths that its user cannot have meant as scenes."""
    rank_by_name: dict[str, Rank] = {}
    for path, rank in ranks.items():
        name = name_scene(path)
        rank_by_name[name] = min(rank, rank_by_name.get(name, rank))
    separators = ".-" if grouped else "."  # as in fly.cutout.png, and card-IMG_0412.png

    def is_called_after_a_scene(path: Path, rank: Rank) -> bool:
        """A folder is so if anything in it is."""
        name = read_stem(path)
        starts = [name[:end] for end, character in enumerate(name) if character in separators]
        if any(rank_by_name.get(start, rank) < rank for start in (name, *starts)):
            return True
        inner = [*list_folders(path), *list_files(path, STACK_SUFFIXES)] if path.is_dir() else []
        return any(is_called_after_a_scene(entry, rank) for entry in inner)

    unlikely = [path for path, rank in ranks.items() if rank > Rank.ORIGINAL]
    return _find_orphans(ranks) | {p for p in unlikely if is_called_after_a_scene(p, ranks[p])}


def _find_orphans(ranks: Mapping[Path, Rank]) -> set[Path]:
    """Where all of a folder's pictures are named, a mask is no scene though its own has gone."""
    masks = [path for path, rank in ranks.items() if rank == Rank.OTHER_RESULT]
    with_scenes = {path.parent for path, rank in ranks.items() if rank < Rank.OTHER_RESULT}
    named_whole = {
        folder
        for folder in with_scenes & {mask.parent for mask in masks}
        if ranks.keys() >= set(list_files(folder, STACK_SUFFIXES))
    }
    return {mask for mask in masks if mask.parent in named_whole and mask.is_file()}
