"""Many methods' maps of many data sets, laid out as METHOD/DATASET/ or as DATASET/METHOD/."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sanet.datasets import Dataset
from sanet.datasets.layouts import match_benchmark
from sanet.errors import SanetError, join_names
from sanet.evaluation.evaluate import evaluate_maps
from sanet.evaluation.score_file import ScoreFile
from sanet.io.names import list_folders, require_folder, simplify
from sanet.metrics import Convention
from sanet.progress import log, track


def evaluate_collection(
    root: str | Path,
    datasets: Sequence[Dataset],
    *,
    methods: Sequence[str] = (),
    suffixes: Sequence[str] = (),
    convention: Convention = "python",
    weighted_f: bool = False,
) -> list[ScoreFile]:
    """Score many methods' maps, each on every data set for which it has a folder.

    Parameters
    ----------
    root : str or Path
        A folder of METHOD/DATASET/ or of DATASET/METHOD/.
    datasets : sequence of Dataset
    methods : sequence of str
        Those to score; by default all.
    suffixes, convention, weighted_f
        As for `evaluate_maps`.

    Returns
    -------
    list of ScoreFile

    Raises
    ------
    SanetError
        If a method is unknown, no folder fits a data set, or a folder lacks a map.

    Examples
    --------
    >>> scores = sanet.evaluate_collection("maps/", [sanet.open_dataset("shapes/")])
    >>> [(each.method, each.dataset) for each in scores]
    [('Theirs', 'shapes')]
    """
    found = _find_folders(Path(root), datasets)
    names = list(dict.fromkeys(method for method, _ in found))
    if unknown := [method for method in methods if method not in names]:
        raise SanetError(
            f"{root}: has no method {join_names(unknown)}", f"choose among {join_names(names)}"
        )
    pairs = [(method, dataset) for dataset in datasets for method in methods or names]
    score = partial(evaluate_maps, convention=convention, weighted_f=weighted_f, suffixes=suffixes)
    scores = []
    for method, dataset in track(pairs, "Comparing", len(pairs)):
        if folder := found.get((method, _normalise(dataset.name))):
            scores.append(score(folder, dataset, method=method))
        else:
            log.info("%s has no maps of %s", method, dataset.name)
    return scores


def _find_folders(root: Path, datasets: Sequence[Dataset]) -> dict[tuple[str, str], Path]:
    """By method and data set."""
    require_folder(root)
    keys = {_normalise(dataset.name) for dataset in datasets}
    if len(keys) < len(datasets):
        raise SanetError("two data sets have one name", "rename a folder")
    truths = {place.resolve() for each in datasets for place in (each.root, *each.folders)}
    found: dict[tuple[str, str], Path] = {}
    for inner in (inner for outer in list_folders(root) for inner in list_folders(outer)):
        for method, dataset in ((inner.parent, inner), (inner, inner.parent)):
            if _normalise(dataset.name) in keys and inner.resolve() not in truths:
                other = found.setdefault((method.name, _normalise(dataset.name)), inner)
                if other != inner:
                    raise SanetError(f"{inner}: means the same as {other}", "remove one")
    if not found:
        raise SanetError(
            f"{root}: has no METHOD/DATASET/ or DATASET/METHOD/ for "
            f"{join_names([each.name for each in datasets])}",
            "name the folders as the data sets are",
        )
    return found


def _normalise(name: str) -> str:
    return simplify(match_benchmark(name) or name)
