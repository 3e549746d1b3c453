"""Simulated stacks for training's variations."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.masks import read_depth
from sanet.io.picture import Floats, Pixels, to_unit
from sanet.models.settings import Inputs
from sanet.optics.edges import enlarge_logits
from sanet.simulation.camera import simulate_sweep
from sanet.simulation.lens import Surface, cut_layers, to_disparity
from sanet.simulation.staging import stage_scene
from sanet.simulation.variations import Variation

MISLEADING_SHARE = 0.1
CLUTTERED_SHARE = 0.45
CLEAR_SHARE = 0.4


def simulate_slices(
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
        surfaces = cut_layers(to_disparity(read_depth(depth), (side, side), is_depth=True), 4)
    else:
        surfaces = _stage(image, to_unit(mask), to_unit(near), tokens, random)
    return np.stack(
        simulate_sweep(image, surfaces, random, inputs.slices, random.random() < CLEAR_SHARE)
    )


def _stage(
    image: Pixels, mask: Floats, near: Floats, tokens: tuple[Pixels, Floats], random: Generator
) -> list[Surface]:
    if random.random() < MISLEADING_SHARE:
        # The subject lies flat, and what stands apart has an outline that the image lacks.
        turned = np.rot90(mask, int(random.integers(4)))[:, ::-1]
        moved = np.roll(turned, random.integers(-len(mask) // 6, len(mask) // 6, 2), (0, 1))
        return stage_scene(moved, random, "apart", decoy_chance=0)
    things = _find_things(image, mask, *tokens, random) if random.random() < CLUTTERED_SHARE else []
    return stage_scene(mask * (1 - near), random, things=things, near=near)


def _find_things(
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
    similarity = (centres @ places.T).reshape(-1, cells, cells)
    things = []
    for index in range(random.integers(1, 3)):
        lead = similarity[index] - np.delete(similarity, index, axis=0).max(axis=0)
        things.append(
            (enlarge_logits(cv2.resize(40 * lead, None, fx=2, fy=2), image) + 0.5).clip(0, 1)
        )
    return things
