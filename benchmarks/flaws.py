"""What is wrong with the fusion of a real stack, which has no true image to compare with."""

import argparse
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import sanet
from sanet.io.picture import Floats, Pixels


class Flaws(NamedTuple):
    mottle: float
    """Blotches where no slice has detail, against a typical slice's own: 1 is as clean."""
    lost: float
    """The share of the stack's clear edges that keep under 60% of their best contrast."""
    invented: float
    """The share of the picture with an edge that no slice has: seams, and the rims of halos."""

    def __str__(self) -> str:
        return f"mottle {self.mottle:.3f}, edges lost {self.lost:.2%}, invented {self.invented:.3%}"


def flaws(slices: list[Pixels], fused: Pixels) -> Flaws:
    """Of uint8 RGB pictures in one frame."""
    best, kept = np.max(list(map(_contrast, slices)), axis=0), _contrast(fused)
    busy = _blurred(cv2.dilate(best, np.ones((17, 17))), 4)
    plain = busy <= np.quantile(busy, 0.15)
    mottle = _blotches(fused, plain) / np.median([_blotches(each, plain) for each in slices])
    edges, near = best > max(3, np.quantile(best, 0.7)), np.ones((3, 3))
    lost = np.mean(cv2.dilate(kept, near)[edges] < 0.6 * best[edges])
    invented = np.mean(kept > 1.3 * cv2.dilate(best, near) + 0.5)
    return Flaws(float(mottle), float(lost), float(invented))


def _blurred(values: Pixels, sigma: float) -> Floats:
    return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)


def _contrast(picture: Pixels) -> Floats:
    rows, columns = np.gradient(_blurred(picture, 1), axis=(0, 1))
    return np.sqrt((rows**2 + columns**2).mean(axis=2))


def _blotches(picture: Pixels, where: Pixels) -> float:
    return float(np.sqrt(np.mean((_blurred(picture, 2) - _blurred(picture, 8))[where] ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aligned", type=Path, help="the slices, as `sanet fuse --aligned` writes")
    parser.add_argument("fusions", type=Path, nargs="+", help="any program's fusions of them")
    arguments = parser.parse_args()
    slices = [each.read() for each in sanet.open_scene(arguments.aligned).stack]
    for path in arguments.fusions:
        print(f"{path}: {flaws(slices, sanet.open_capture(path).shown)}")


if __name__ == "__main__":
    main()
