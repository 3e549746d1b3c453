"""Regular patterns that fill the frame and have no subject: walls, floors, fences, fabrics."""

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels, from_unit, to_unit
from sanet.simulation.layers import pick_log
from sanet.simulation.staging import draw_bumps


def draw_pattern(scenery: Pixels, random: Generator) -> Pixels:
    """RGB of the size of `scenery`, a square photograph that lends its grain, or shows through."""
    x, y = _project_wall(len(scenery), random)
    photograph = to_unit(scenery)
    make = (_draw_masonry, _draw_bars, _draw_dots, _repeat_tile)[
        random.choice(4, p=[0.5, 0.3, 0.08, 0.12])
    ]
    light = make(x, y, photograph, random)
    if random.random() < 0.7:
        light += random.uniform(0, 0.8) * (photograph - cv2.GaussianBlur(photograph, (0, 0), 3))
        light *= 1 + random.uniform(0, 0.3) * draw_bumps(x.shape, random, 4)[..., None]
    light += random.normal(0, random.uniform(0, 0.04), (*x.shape, 1))
    return from_unit(cv2.GaussianBlur(light, (0, 0), random.uniform(0.3, 1)))


def _project_wall(side: int, random: Generator) -> tuple[Floats, Floats]:
    """Each pixel's place on a wall, in cells; the wall is seen head-on or at a slant."""
    y, x = np.mgrid[-0.5 : 0.5 : side * 1j, -0.5 : 0.5 : side * 1j].astype(np.float32)
    if random.random() < 0.5:
        distance = 1 + random.uniform(-0.6, 0.6) * x + random.uniform(-0.6, 0.6) * y
        turn = random.normal(0, 0.15) if random.random() < 0.7 else random.uniform(0, np.pi)
        cosine, sine = float(np.cos(turn)), float(np.sin(turn))
        x, y = (x * cosine - y * sine) / distance, (x * sine + y * cosine) / distance
    cells = pick_log(3.5, 28, random)
    return cells * x * random.uniform(0.7, 1.4) + random.random(), cells * y + random.random()


def _draw_masonry(x: Floats, y: Floats, _: Floats, random: Generator) -> Floats:
    """Bricks, tiles, planks or a chequerboard."""
    length, shift = random.choice([1, 1, 2, 2.5, 3, 8]), random.choice([0, 0.5, 0.5, 0.37])
    x = x / length + shift * np.floor(y)
    row, column = np.floor(y).astype(int), np.floor(x).astype(int)
    colours = _pick_colour(random) * (1 + random.normal(0, random.uniform(0, 0.2), (32, 32, 1)))
    colours += random.normal(0, random.uniform(0, 0.04), (32, 32, 3))
    if random.random() < 0.15:
        colours[np.indices((32, 32)).sum(axis=0) % 2 == 0] = _pick_colour(random)
    joint = random.uniform(0.03, 0.2)
    mortar = ((y % 1 < joint) | (x % 1 < joint / length))[..., None]
    grey = random.uniform(0.05, 0.95) + random.normal(0, 0.02, 3)
    return np.where(mortar, grey, colours[row % 32, column % 32])


def _draw_bars(x: Floats, y: Floats, photograph: Floats, random: Generator) -> Floats:
    """Palings, a grille or wire netting, before scenery or a plain ground."""
    width, kind = random.uniform(0.08, 0.85), random.integers(3)
    if kind == 0:
        solid = (x % 1 < width) | (y / random.uniform(3, 9) % 1 < random.uniform(0, 0.12))
    else:
        x, y = (x, y) if kind == 1 else (x + y, x - y)
        solid = (x % 1 < width / 3) | (y % 1 < width / 3)
    behind = photograph if random.random() < 0.6 else _pick_colour(random)
    shading = 1 + random.uniform(0, 0.4) * (x % 1 - 0.5)[..., None]
    return np.where(solid[..., None], _pick_colour(random) * shading, behind)


def _draw_dots(x: Floats, y: Floats, _: Floats, random: Generator) -> Floats:
    x = 2 * x + random.choice([0, 0.5]) * np.floor(2 * y)
    dots = np.hypot(x % 1 - 0.5, 2 * y % 1 - 0.5) < random.uniform(0.15, 0.48)
    return np.where(dots[..., None], _pick_colour(random), _pick_colour(random))


def _repeat_tile(x: Floats, y: Floats, photograph: Floats, _: Generator) -> Floats:
    tile = cv2.resize(photograph, (48, 48), interpolation=cv2.INTER_AREA)
    return cv2.remap(tile, 48 * x, 48 * y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _pick_colour(random: Generator) -> Floats:
    """Earthy, grey or anything."""
    tints = [1, random.uniform(0.4, 0.8), random.uniform(0.25, 0.6)], [1, 1, 1], random.random(3)
    return random.uniform(0.25, 0.95) * np.array(tints[random.integers(3)])
