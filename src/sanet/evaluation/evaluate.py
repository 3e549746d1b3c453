"""Score a model, or a folder of any method's maps. Every scene counts, or there is no score."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from sanet.capture.capture import Capture
from sanet.capture.opening import open_capture, select_slices
from sanet.datasets import Dataset, Entry
from sanet.datasets.discovery import DRAWN, apply_list, read_notes
from sanet.datasets.layouts import match_benchmark, name_dataset
from sanet.datasets.pairing import index_maps
from sanet.errors import Remedy, SanetError, join_names
from sanet.evaluation.score_file import SEEN, TRAINING_SPLIT, SceneRow, ScoreFile
from sanet.inference.model import Model
from sanet.io.masks import read_map, read_mask
from sanet.io.picture import Pixels
from sanet.io.writing import require_outside
from sanet.metrics import Convention, MapScores, score_map, summarise
from sanet.progress import track
from sanet.results.claims import claim
from sanet.results.outputs import Output
from sanet.results.sources import Source
from sanet.threads import open_pool


class Scored(NamedTuple):
    row: SceneRow
    scores: MapScores
    mask_digest: bytes


def evaluate(
    model: Model,
    dataset: Dataset,
    *,
    method: str | None = None,
    convention: Convention = "python",
    weighted_f: bool = False,
    without_stack: bool = False,
    maps: str | Path | None = None,
    align: bool = True,
    overwrite: bool = False,
) -> ScoreFile:
    """Score the masks that a model gives for a data set.

    Parameters
    ----------
    model : Model
    dataset : Dataset
    method : str, optional
        The name in reports; by default the model's.
    convention : "python" or "matlab"
        As for `score_map`.
    weighted_f : bool
        Whether to add the weighted F-measure, which is slower.
    without_stack : bool
        Whether to withhold the stacks from the model.
    maps : str or Path, optional
        A folder in which to keep the masks.
    align : bool
        False takes the slices as aligned already.
    overwrite : bool
        Whether files in `maps` may be replaced even if they are not our unchanged results.

    Returns
    -------
    ScoreFile

    Raises
    ------
    SanetError
        If any scene cannot be scored, or a file is in the way of the maps.

    Examples
    --------
    >>> scores = sanet.evaluate(sanet.load(), sanet.open_dataset("shapes/").only(["1"]))
    >>> scores.method, scores.count
    ('default', 1)
    """
    dataset = select_unseen(dataset, model)
    require_whole(dataset)
    outputs = {}
    if maps:
        require_outside([Path(maps)], dataset.folders)
        settings = {"model": model.digest, "align": align, "without_stack": without_stack}
        for entry in dataset:
            source = Source(entry.name, entry.pictures)
            outputs[entry.name] = Output(Path(maps, f"{entry.name}.png"), "mask", source, settings)
    inputs = (file for entry in dataset for file in entry.files)
    scored = []
    with claim(list(outputs.values()), overwrite, inputs) as files:
        for entry in track(dataset, "Predicting", len(dataset)):
            capture = Capture(select_slices(entry.scene(), None, align))
            if without_stack:
                capture = open_capture(image=capture.shown)
            saliency = model.predict(capture).mask()
            output = outputs.get(entry.name)
            path = output.path if output else None
            scored.append(_score(entry, saliency, path, convention, weighted_f))
            if output:
                files.write_image(output, saliency)
    usual = f"{model.card.name} (no stack)" if without_stack else model.card.name
    scores = _make_score_file(method or usual, dataset, convention, scored)
    scores.stack_withheld = without_stack
    bare = sum(not entry.stack for entry in dataset)
    if 0 < bare < len(dataset) and not without_stack:
        scores.notes.append(f"{bare} scenes without a stack")
    if fused := sum(not entry.image for entry in dataset):
        scores.notes.append(f"{fused} scenes fused from their stacks")
    known = set(model.card.seen.split())
    if seen := sum(entry.identity() in known for entry in dataset):
        scores.notes.append(f"{seen} {SEEN}")
    return scores


def evaluate_maps(
    maps: str | Path,
    truth: Dataset | str | Path,
    *,
    method: str | None = None,
    convention: Convention = "python",
    weighted_f: bool = False,
    suffixes: Sequence[str] = (),
) -> ScoreFile:
    """Score a folder of any method's maps.

    Parameters
    ----------
    maps : str or Path
        The folder. Each map is named after its scene, and all may end in one suffix.
    truth : Dataset, str or Path
        A data set, or a folder of masks.
    method : str, optional
        The name in reports; by default the folder's.
    convention, weighted_f
        As for `evaluate`.
    suffixes : sequence of str
        The endings to prefer, where scenes have several maps.

    Returns
    -------
    ScoreFile

    Raises
    ------
    SanetError
        If a scene lacks its map or its mask.

    Examples
    --------
    >>> scores = sanet.evaluate_maps("maps/Theirs/shapes", "shapes/masks")
    >>> scores.method, scores.scores["mae"]
    ('Theirs', 0.0)
    """
    dataset = truth if isinstance(truth, Dataset) else open_masks(Path(truth))
    require_whole(dataset)
    folder = Path(maps)
    found = _find_maps(folder, [entry.name for entry in dataset], suffixes)
    if missing := [entry.name for entry in dataset if entry.name not in found]:
        raise SanetError(
            f"{folder}: has no map for {len(missing)} of {len(dataset)} scenes "
            f"({join_names(missing)})",
            "add them",
            Remedy("name the scenes to score with", "--list"),
        )

    def score(entry: Entry) -> Scored:
        saliency = read_map(found[entry.name], first_channel=convention == "matlab")
        return _score(entry, saliency, found[entry.name], convention, weighted_f)

    with open_pool() as pool:
        scored = list(track(pool.map(score, dataset), "Scoring", len(dataset)))
    return _make_score_file(method or _name_method(folder, dataset), dataset, convention, scored)


def open_masks(folder: Path, scenes: Path | None = None) -> Dataset:
    """A bare folder of masks as a data set, in which each mask stands in for its image."""
    masks = index_maps(folder, "mask", "label")
    entries = tuple(Entry(name, path, path) for name, path in masks.items())
    if not entries:
        raise SanetError(f"{folder}: holds no masks", "name the folder that holds the files")
    notes = read_notes(folder.resolve().parent)
    dataset = Dataset(name_dataset(folder.resolve()), folder, "masks", entries, notes=notes)
    return apply_list(dataset, scenes) if scenes else dataset


def select_unseen(dataset: Dataset, model: Model) -> Dataset:
    """Leave out what the model was trained on, if its training drew a split of this data set."""
    held_out = model.card.held_out.get(dataset.name)
    if not held_out or dataset.split == "train":
        return dataset
    names = {entry.name for entry in dataset} & set(held_out)
    if not names:
        raise SanetError(
            f"{dataset.root}: the model was trained on all of it", "score other scenes"
        )
    return replace(dataset.only(names), notes=tuple(dict.fromkeys([*dataset.notes, DRAWN])))


def require_whole(dataset: Dataset) -> None:
    dataset.require_masks()
    if dataset.stray_masks:
        raise SanetError(
            f"{dataset.root}: has masks but no images for {join_names(dataset.stray_masks)}",
            "add them",
            Remedy("name the scenes to score with", "--list"),
        )


def _find_maps(folder: Path, scenes: list[str], wanted: Sequence[str]) -> dict[str, Path]:
    files, names = index_maps(folder, "mask", "label"), set(scenes)
    counts = Counter(
        stem[end:]
        for stem in files
        for end in range(1, len(stem) + 1)
        # A suffix starts anew: 10 is no map of scene 1.
        if stem[:end] in names and not stem[end : end + 1].isdigit()
    )
    most = max(counts.values(), default=0)
    fitting = [suffix for suffix, count in counts.items() if count == most]
    preferred = [suffix for suffix in (*wanted, "") if suffix in fitting]
    if not preferred and len(fitting) > 1:
        raise SanetError(
            f"{folder}: has maps that end in {join_names(sorted(fitting))}",
            "keep one kind",
            Remedy("choose with", "--suffix"),
        )
    suffix = (preferred or fitting or [""])[0]
    return {name: files[name + suffix] for name in scenes if name + suffix in files}


def _score(
    entry: Entry, saliency: Pixels, path: Path | None, convention: Convention, weighted: bool
) -> Scored:
    assert entry.mask
    mask = read_mask(entry.mask)
    size, resized = (mask.shape[1], mask.shape[0]), saliency.shape != mask.shape
    if resized and convention == "matlab":
        saliency = np.asarray(Image.fromarray(saliency).resize(size, Image.Resampling.BICUBIC))
    elif resized:
        saliency = cv2.resize(saliency, size, interpolation=cv2.INTER_LINEAR)
    try:
        scores = score_map(saliency, mask, convention, weighted)
    except SanetError as error:
        raise SanetError(f"{entry.mask}: {error.cause}", *error.remedies) from None
    files = {
        "image": entry.image if entry.image != entry.mask else None,
        "mask": entry.mask,
        "map": path,
    }
    values: dict[str, Any] = scores.scores | {f"mean_{k}": scores.curves[k].mean() for k in "fe"}
    paths = {role: os.path.abspath(file) for role, file in files.items() if file}
    row = SceneRow(name=entry.name, resized=resized, files=paths, **values)
    return Scored(row, scores, hashlib.sha256(np.packbits(mask).tobytes()).digest())


def _make_score_file(
    method: str, dataset: Dataset, convention: Convention, scored: Sequence[Scored]
) -> ScoreFile:
    summary = summarise([each.scores for each in scored])
    masks = b"".join(each.mask_digest for each in sorted(scored, key=lambda each: each.row.name))
    return ScoreFile(
        method=method,
        dataset=match_benchmark(dataset.name) or dataset.name,
        count=len(scored),
        convention=convention,
        masks=hashlib.sha256(masks).hexdigest()[:24],
        resized=sum(each.row.resized for each in scored),
        notes=[*dataset.notes, *([TRAINING_SPLIT] if dataset.split == "train" else [])],
        scores=summary.scores,
        curves={key: curve.tolist() for key, curve in summary.curves.items()},
        scenes=[each.row for each in scored],
    )


def _name_method(folder: Path, dataset: Dataset) -> str:
    """Maps usually lie in METHOD/ or METHOD/DATASET/."""
    folder = folder.resolve()
    is_dataset = dataset.name in (folder.name, match_benchmark(folder.name))
    return folder.parent.name if is_dataset else folder.name
