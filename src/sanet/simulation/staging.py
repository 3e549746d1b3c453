"""Plausible depths for a photograph with a mask.

Blur that always changed at the mask's edge, or a subject that was always the nearest thing, would
give the answer away. So each part of a subject has its own place, among other things.
"""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats
from sanet.simulation.lens import Surface

Staging = Literal["apart", "grounded", "flat"]
STAGINGS: dict[Staging, float] = {"apart": 0.6, "grounded": 0.28, "flat": 0.12}
DECOY_CHANCE = 0.25
MOST_PARTS = 5


def stage_scene(
    mask: Floats,
    random: Generator,
    staging: Staging | None = None,
    decoy_chance: float = DECOY_CHANCE,
    things: Sequence[Floats] = (),
    near: Floats | None = None,
) -> list[Surface]:
    """Surfaces, far to near, for a scene whose subject is `mask`; maps are float32 (H, W) in 0..1.

    With a `staging`, every part of the subject stands that way. Each of `things` gets a depth of
    its own. What is `near` lies before all else, and a decoy is a plain shape that does so too.
    """
    main = staging or _choose_staging(random)
    depth = 0.55 if main == "apart" else 1
    has_near = near is not None and near.any()
    scale = random.uniform(0.15, 0.8) if has_near else 1
    background = _draw_background(mask.shape, random, depth)
    surfaces = [Surface(np.ones_like(mask), background * scale)]
    for thing in things:
        distance = random.uniform(0, 1) if random.random() < 0.5 else _find_foot(thing, background)
        surfaces.append(Surface(thing * (1 - mask), _shape_body(thing, distance, random) * scale))
    if mask.max() > 0.5 and staging != "flat":
        surfaces.append(
            Surface(mask, _place_subject(mask, background, main, staging, random) * scale)
        )
    surfaces[1:] = sorted(surfaces[1:], key=_average_disparity)
    if near is not None and has_near:
        surfaces.append(Surface(near, _shape_body(near, random.uniform(0.75, 1), random)))
    if random.random() < decoy_chance:
        shape = (
            draw_plain_shape(mask.shape, random)
            if random.random() < 0.7
            else _draw_blob(mask, random)
        )
        coverage = shape * (1 - mask) if random.random() < 0.7 else shape
        # As often as not the subject stands on it, as on a table.
        level = (
            _average_disparity(surfaces[-1]) if random.random() < 0.5 else random.uniform(0.75, 1)
        )
        surfaces.append(Surface(coverage, _shape_body(shape, level, random)))
    return surfaces


def draw_plain_shape(shape: tuple[int, ...], random: Generator) -> Floats:
    """What lies before a subject without being one: a table's edge, a rim, or rails."""
    rows = np.linspace(-0.5, 0.5, shape[0], dtype=np.float32)[:, None]
    columns = np.linspace(-0.5, 0.5, shape[1], dtype=np.float32)
    turn = (
        random.normal(0, 0.2) + random.choice([0, 0.5, -0.5, 1], p=[0.7, 0.12, 0.12, 0.06]) * np.pi
    )
    cosine, sine = float(np.cos(turn)), float(np.sin(turn))
    along, out = columns * cosine - rows * sine, rows * cosine + columns * sine
    if random.random() < 0.4:
        out = out + random.uniform(-1, 1.3) * (along - random.uniform(-0.3, 0.3)) ** 2
    out = out - random.uniform(0.2, 0.43)
    if random.random() < 0.3:
        width = random.uniform(0.01, 0.05)
        out = np.maximum(width - abs(out), width - abs(out - random.uniform(-0.3, 0.3)))
    return np.clip(0.5 + out * max(shape), 0, 1).astype(np.float32)


def draw_bumps(shape: tuple[int, ...], random: Generator, cells: int) -> Floats:
    """Smooth noise (H, W) in about -1..1."""
    coarse = random.uniform(-1, 1, (cells, cells)).astype(np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def _choose_staging(random: Generator) -> Staging:
    return list(STAGINGS)[random.choice(len(STAGINGS), p=list(STAGINGS.values()))]


def _place_subject(
    mask: Floats, background: Floats, main: Staging, stated: Staging | None, random: Generator
) -> Floats:
    """The disparity of each part, carried on to the places nearest to it."""
    inside = mask > 0.5
    _, parts = cv2.distanceTransformWithLabels((~inside).astype(np.uint8), cv2.DIST_L2, 3)
    areas = np.bincount(parts[inside])
    disparity = None
    together = random.random() < 0.25
    for part in np.argsort(-areas)[: 1 if together else MOST_PARTS]:
        if disparity is not None and areas[part] < 0.003 * mask.size:
            break
        own = inside & (parts == part)
        staging = main if disparity is None or stated else _choose_staging(random)
        if staging == "apart":
            least = min(float(background[own].max()) + 0.15, 0.9)
            placed = _shape_body(own, random.uniform(least, 0.95), random)
            placed = np.maximum(placed, background + 0.1)
        elif staging == "grounded":
            placed = np.maximum(_shape_body(own, _find_foot(own, background), random), background)
        else:
            placed = background + random.uniform(0, 0.08)
        disparity = placed if disparity is None else np.where(parts == part, placed, disparity)
    assert disparity is not None
    return disparity.clip(0, 1)


def _shape_body(coverage: Floats, distance: float, random: Generator) -> Floats:
    """Disparity about `distance`, with a depth of its own: a lean, relief, and perhaps a step."""
    left, top, width, height = cv2.boundingRect((coverage > 0.5).astype(np.uint8))
    rows = (np.arange(coverage.shape[0], dtype=np.float32)[:, None] - top) / (height + 1) - 0.5
    columns = (np.arange(coverage.shape[1], dtype=np.float32) - left) / (width + 1) - 0.5
    down, across = random.normal(0, 1, 2).tolist()
    form = down * rows + across * columns + 0.5 * draw_bumps(coverage.shape, random, 6)
    if random.random() < 0.3:
        form += np.sign(draw_bumps(coverage.shape, random, 5)) * random.uniform(0.3, 1)
    return np.clip(distance + 0.3 * random.random() ** 2 * form, 0, 1)


def _find_foot(coverage: Floats, background: Floats) -> float:
    """The ground's disparity where a thing stands on it."""
    left, top, width, height = cv2.boundingRect((coverage > 0.5).astype(np.uint8))
    return float(background[top + height - 1, left + width // 2])


def _average_disparity(surface: Surface) -> float:
    return float((surface.disparity * surface.coverage).sum() / (surface.coverage.sum() + 1e-6))


def _draw_background(shape: tuple[int, ...], random: Generator, nearest: float) -> Floats:
    """A far wall, ground that slopes up to it, and some unevenness."""
    rows = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    columns = np.linspace(-0.5, 0.5, shape[1], dtype=np.float32)
    horizon = random.uniform(-0.3, 0.8)
    ground = np.maximum(rows + random.normal(0, 0.25) * columns - horizon, 0) / (1 - horizon)
    wall = random.uniform(0, 0.3 * nearest)
    disparity = wall + random.uniform(0.1, 1) * (nearest - wall) * ground
    return np.clip(disparity + random.uniform(0, 0.15) * draw_bumps(shape, random, 4), 0, 1)


def _draw_blob(like: Floats, random: Generator) -> Floats:
    """An outline that could be an object's, anywhere in the frame."""
    rows = np.linspace(0, 1, like.shape[0])[:, None] - random.uniform(0.2, 1)
    columns = np.linspace(0, 1, like.shape[1]) - random.uniform(0.1, 0.9)
    radius = np.hypot(rows / random.uniform(0.15, 0.45), columns / random.uniform(0.15, 0.45))
    wobble = 0.4 * draw_bumps(like.shape, random, 6) + 0.15 * draw_bumps(like.shape, random, 16)
    return (radius + wobble < 1).astype(np.float32)
