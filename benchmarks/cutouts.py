"""How good mattes, clicks and the confidence are."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import sanet
from benchmarks import staged
from benchmarks.fine_parts import measure_fine_parts, stage_specimens
from sanet.datasets import Entry
from sanet.io.masks import read_map, read_mask
from sanet.io.picture import Floats, Pixels, to_unit


class MatteErrors(NamedTuple):
    sad: float
    """The sum of absolute errors, in thousands."""
    haze: float
    """The share of pixels over 30 from the true edge that are neither exactly 0 nor exactly 1."""


def true_matte(image: Path) -> tuple[Pixels, Floats]:
    alpha = read_map(image.parents[1] / "alphas" / image.name)
    return sanet.open_capture(image).shown, to_unit(alpha)


def matte_errors(alpha: Floats, true: Floats) -> MatteErrors:
    far = np.maximum(_inset(true < 0.5), _inset(true >= 0.5)) > 30
    return MatteErrors(np.abs(alpha - true).sum() / 1000, np.mean(alpha[far] % 1 > 0))


def report_mattes(title: str, pairs: Iterable[tuple[Floats, Floats]]) -> None:
    """For pairs of a matte and the true one."""
    rows = [(*matte_errors(*pair), *measure_fine_parts(*pair)) for pair in pairs]
    sad, haze, lost, filled = np.transpose(rows)
    print(
        f"{title}: thin parts lost {np.nanmean(lost):.1%}, gaps filled {np.nanmean(filled):.1%}, "
        f"SAD mean {sad.mean():.2f}, median {np.median(sad):.2f}; "
        f"median haze {np.median(haze):.3%}; each SAD: {sad.round(1)}"
    )


def mattes(model: sanet.Model, folder: Path) -> None:
    alone, stacked = [], []
    for image, true in map(true_matte, sorted((folder / "images").iterdir())):
        stack = staged.from_matte(np.float32(image), true)
        alone.append((model.predict(image=image).alpha, true))
        stacked.append((model.predict(image=image, stack=stack).alpha, true))
    report_mattes("photograph alone", alone)
    report_mattes("with a staged stack", stacked)


def specimens(model: sanet.Model, folder: Path, scenery: Path) -> None:
    scenes = stage_specimens(folder, scenery)
    report_mattes("specimens", ((model.predict(image=image).alpha, true) for image, true in scenes))


def largest_part(mask: Pixels) -> tuple[Pixels, tuple[int, int], tuple[int, int, int, int]]:
    """With its deepest point and its box."""
    _, parts, facts, _ = cv2.connectedComponentsWithStats(np.uint8(mask))
    part = parts == (largest := 1 + facts[1:, cv2.CC_STAT_AREA].argmax())
    left, top, width, height = facts[largest, :4].tolist()
    y, x = np.unravel_index(_inset(np.pad(part, 1))[1:-1, 1:-1].argmax(), part.shape)
    return part, (x, y), (left, top, left + width, top + height)


def clicks(model: sanet.Model, entries: list[Entry]) -> None:
    rows = []
    for entry in entries:
        part, point, box = largest_part(read_mask(entry.mask))
        session = model.encode(sanet.Capture(entry.scene()))
        results = session.predict(), session.predict([point]), session.predict(box=box)
        found = [result.saliency > 0.5 for result in (*results, _correct(session, part, point))]
        rows.append([(each & part).sum() / (each | part).sum() for each in found])
    automatic, click, box, corrected = np.mean(rows, axis=0)
    print(
        f"IoU over {len(rows)}: automatic {automatic:.3f}, a click {click:.3f}, a box {box:.3f}, "
        f"three clicks {corrected:.3f}"
    )


def _correct(session: sanet.Session, part: Pixels, first: tuple[int, int]) -> sanet.Prediction:
    """Two more clicks, each at the deepest point of what is still wrong."""
    points, exclude = [first], []
    for _ in range(2):
        wrong = (session.predict(points, exclude).saliency > 0.5) != part
        inset = np.maximum(*(_inset(np.pad(wrong & side, 1))[1:-1, 1:-1] for side in (part, ~part)))
        if inset.max() >= 3:
            y, x = np.unravel_index(inset.argmax(), part.shape)
            (points if part[y, x] else exclude).append((x, y))
    return session.predict(points, exclude)


def confidence(model: sanet.Model, entries: list[Entry]) -> None:
    rows = []
    for entry in entries:
        result = model.predict(entry.scene())
        scores = sanet.score_map(result.mask(), read_mask(entry.mask)).scores
        rows.append((result.confidence, scores["s"]))
    bad = np.array(sorted(rows))[:, 1] < 0.7
    print(f"the least confident tenth holds {bad[: len(bad) // 10].sum()} of {bad.sum()} bad masks")


def _inset(region: Pixels) -> Floats:
    return cv2.distanceTransform(np.uint8(region), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["mattes", "specimens", "clicks", "confidence"])
    parser.add_argument(
        "data", type=Path, help="images/ and alphas/; RGBA specimens; or a data set"
    )
    parser.add_argument("--scenery", type=Path, help="photographs to put behind specimens")
    parser.add_argument("--every", type=int, default=1, help="use every Nth scene of a data set")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    model = sanet.load(arguments.model)
    if arguments.what == "mattes":
        mattes(model, arguments.data)
    elif arguments.what == "specimens":
        if not arguments.scenery:
            parser.error("specimens need --scenery")
        specimens(model, arguments.data, arguments.scenery)
    else:
        entries = list(sanet.open_dataset(arguments.data))[:: arguments.every]
        (clicks if arguments.what == "clicks" else confidence)(model, entries)


if __name__ == "__main__":
    main()
