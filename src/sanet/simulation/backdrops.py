"""What lies behind a drawn subject, and might be taken for a part of it."""

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats
from sanet.simulation import parts
from sanet.simulation.layers import Layer, pick_colour, pick_log, take_detail, to_three
from sanet.simulation.parts import Roots, Sketch
from sanet.simulation.staging import draw_bumps


def draw_backdrop(scenery: Floats, tone: Floats | None, random: Generator) -> Floats:
    """Scenery, sharp or blurred, or a studio's paper; around that `tone` if there is one."""
    way = random.choice(["sharp", "blurred", "paper"], p=[0.33, 0.35, 0.32])
    if way == "blurred":
        scenery = cv2.stackBlur(scenery, (2 * round(pick_log(1.5, 40, random)) + 1,) * 2)
    if way == "paper":
        light = 1 + random.uniform(0, 0.15) * draw_bumps(scenery.shape, random, 3)
        paper = _pick_paper(random) if tone is None else tone
        scenery = paper * to_three(light) + random.uniform(0, 0.3) ** 2 * take_detail(scenery)
    elif tone is not None:
        scenery = tone + np.float32(random.uniform(0.1, 0.6)) * (
            scenery - scenery.mean(axis=(0, 1))
        )
    return scenery.clip(0, 1)


def _pick_paper(random: Generator) -> Floats:
    """A quarter are as vivid as a green screen."""
    if random.random() < 0.25:
        return random.permutation(random.uniform([0, 0.1, 0.6], [0.2, 0.5, 1])).astype(np.float32)
    return pick_colour(random)


def cast_shadow(background: Floats, alpha: Floats, random: Generator) -> Floats:
    softness = pick_log(2, 25, random)
    shift = np.column_stack([np.eye(2), random.normal(0, softness + 3, 2)])
    shadow = cv2.warpAffine(alpha, shift, alpha.shape, borderMode=cv2.BORDER_REPLICATE)
    shadow = cv2.stackBlur(shadow, (2 * round(1.5 * softness) + 1,) * 2)
    # A fusion leaves a glow where a lamp leaves a shadow.
    strength = random.uniform(0.1, 0.7) if random.random() < 0.85 else -random.uniform(0, 0.4)
    return (background * to_three(1 - strength * shadow)).clip(0, 1)


def scatter_marks(background: Floats, alpha: Floats, scale: float, random: Generator) -> Floats:
    """Specks, scratches and twigs that are like parts, but do not start from the subject."""
    side = len(alpha)
    places = random.uniform(0, side - 1, (30, 2))
    clear = cv2.dilate(alpha, np.ones((21, 21)))[tuple(places.astype(int).T[::-1])] < 0.05
    if not clear.any():
        return background
    roots, sketch = Roots(places[clear], random.uniform(0, 7, clear.sum())), Sketch(side)
    for place in roots.pick(int(random.integers(1, 12)), random).places:
        speck = place + random.normal(0, pick_log(0.5, 5, random), (1, 3, 2))
        sketch.draw_lines(speck, pick_log(0.6, 5, random), 0.5)
    if random.random() < 0.6:
        draw = (parts.draw_legs, parts.draw_cords)[random.integers(2)]
        draw(sketch, roots, 0.6 * scale, random)
    opacity, shade = sketch.finish()
    opacity = cv2.GaussianBlur(opacity, (0, 0), pick_log(0.3, 3, random)) * random.uniform(0.3, 1)
    return Layer.of(pick_colour(random) * to_three(shade.clip(0.7, 1.3)), opacity).cover(background)
