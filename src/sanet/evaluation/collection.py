"""Many methods' maps of many data sets, laid out as METHOD/DATASET/ or as DATASET/METHOD/."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sanet.datasets import Dataset
from sanet.datasets.layouts import benchmark_named
from sanet.errors import SanetError, listing
from sanet.evaluation.evaluate import evaluate_maps
from sanet.evaluation.score_file import ScoreFile
from sanet.io.names import folders_in, plain
from sanet.metrics import Convention
from sanet.progress import log, tracked


def evaluate_collection(
    root: str | Path,
    datasets: Sequence[Dataset],
    *,
    methods: Sequence[str] = (),
    suffixes: Sequence[str] = (),
    convention: Convention = "python",
    weighted_f: bool = False,
) -> list[ScoreFile]:
    """Score each of `methods`, or all, on each data set for which it has a folder."""
    found = _folders(Path(root), datasets)
    names = list(dict.fromkeys(method for method, _ in found))
    if unknown := [method for method in methods if method not in names]:
        raise SanetError(f"{root}: has no method {listing(unknown)}; choose among {listing(names)}")
    pairs = [(method, dataset) for dataset in datasets for method in methods or names]
    score = partial(evaluate_maps, convention=convention, weighted_f=weighted_f, suffixes=suffixes)
    scores = []
    for method, dataset in tracked(pairs, "Comparing", len(pairs)):
        if folder := found.get((method, _key(dataset.name))):
            scores.append(score(folder, dataset, method=method))
        else:
            log.info("%s has no maps of %s", method, dataset.name)
    return scores


def _folders(root: Path, datasets: Sequence[Dataset]) -> dict[tuple[str, str], Path]:
    """By method and data set."""
    if not root.is_dir():
        raise SanetError(f"{root}: no such folder; check the path")
    keys = {_key(dataset.name) for dataset in datasets}
    if len(keys) < len(datasets):
        raise SanetError("two data sets have one name; rename a folder")
    truths = {place.resolve() for each in datasets for place in (each.root, *each.folders)}
    found: dict[tuple[str, str], Path] = {}
    for inner in (inner for outer in folders_in(root) for inner in folders_in(outer)):
        for method, dataset in ((inner.parent, inner), (inner, inner.parent)):
            if _key(dataset.name) in keys and inner.resolve() not in truths:
                other = found.setdefault((method.name, _key(dataset.name)), inner)
                if other != inner:
                    raise SanetError(f"{inner}: means the same as {other}; remove one")
    if not found:
        raise SanetError(
            f"{root}: has no METHOD/DATASET/ or DATASET/METHOD/ for "
            f"{listing([each.name for each in datasets])}; name the folders as the data sets are"
        )
    return found


def _key(name: str) -> str:
    return plain(benchmark_named(name) or name)
