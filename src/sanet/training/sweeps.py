"""Simulated stacks for training's variations."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.masks import read_depth
from sanet.io.picture import Floats, Pixels, to_unit
from sanet.models.settings import Inputs
from sanet.optics.edges import guided
from sanet.simulation.camera import sweep
from sanet.simulation.lens import Surface, disparity_of, layers_of
from sanet.simulation.staging import stage
from sanet.simulation.variations import Variation

MISLEADING_SHARE = 0.1
CLUTTERED_SHARE = 0.45
CLEAR_SHARE = 0.4


def simulated(
    variation: Variation,
    tokens: tuple[Pixels, Floats],
    depth: Path | None,
    inputs: Inputs,
    random: Generator,
) -> Pixels:
    """uint8 (T, s, s, 3), from a measured `depth` map if there is one."""
    side = inputs.stack_size
    image, mask, near = map(np.asarray, variation.resize(side, side))
    if depth:
        surfaces = layers_of(disparity_of(read_depth(depth), (side, side), is_depth=True), 4)
    else:
        surfaces = _staged(image, to_unit(mask), to_unit(near), tokens, random)
    return np.stack(sweep(image, surfaces, random, inputs.slices, random.random() < CLEAR_SHARE))


def _staged(
    image: Pixels, mask: Floats, near: Floats, tokens: tuple[Pixels, Floats], random: Generator
) -> list[Surface]:
    if random.random() < MISLEADING_SHARE:
        # The subject lies flat, and what stands apart has an outline that the image lacks.
        turned = np.rot90(mask, int(random.integers(4)))[:, ::-1]
        moved = np.roll(turned, random.integers(-len(mask) // 6, len(mask) // 6, 2), (0, 1))
        return stage(moved, random, "apart", decoy_chance=0)
    things = _things(image, mask, *tokens, random) if random.random() < CLUTTERED_SHARE else []
    return stage(mask * (1 - near), random, things=things, near=near)


def _things(
    image: Pixels, mask: Floats, levels: Pixels, steps: Floats, random: Generator
) -> list[Floats]:
    """Up to two regions that the backbone finds alike within, and that are not the subject.

    In a real stack every thing has its own depth, salient or not.
    """
    cells, last = len(levels), np.s_[..., -len(steps) // 4 :]
    outside = cv2.resize(mask, (cells, cells), interpolation=cv2.INTER_AREA).ravel() < 0.3
    if outside.mean() < 0.2:
        return []
    places = (levels[last] * steps[last]).reshape(cells**2, -1)
    places -= places[outside].mean(axis=0)
    places /= np.linalg.norm(places, axis=1, keepdims=True) + 1e-6
    centres = random.choice(places[outside], random.integers(3, 8))
    for _ in range(4):
        members = np.eye(len(centres), dtype=np.float32)[(places @ centres.T).argmax(axis=1)]
        centres = members[outside].T @ places[outside]
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-6
    likeness = (centres @ places.T).reshape(-1, cells, cells)
    things = []
    for index in range(random.integers(1, 3)):
        lead = likeness[index] - np.delete(likeness, index, axis=0).max(axis=0)
        things.append((guided(cv2.resize(40 * lead, None, fx=2, fy=2), image) + 0.5).clip(0, 1))
    return things
