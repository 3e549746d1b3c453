"""Scenes whose true opacity is known: a subject with drawn parts, before some background."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels, to_unit
from sanet.optics.defocus import blur_by_disc
from sanet.optics.inpainting import inpaint
from sanet.simulation import parts
from sanet.simulation.backdrops import cast_shadow, draw_backdrop, scatter_marks
from sanet.simulation.layers import (
    Layer,
    blend,
    draw_patches,
    pick_colour,
    pick_log,
    take_detail,
    to_three,
)
from sanet.simulation.parts import Roots, Sketch
from sanet.simulation.staging import draw_bumps

PARTS = {
    parts.draw_fur: 0.3,
    parts.draw_legs: 0.22,
    parts.draw_bristles: 0.11,
    parts.draw_cords: 0.1,
    parts.draw_leaves: 0.1,
    parts.draw_lattice: 0.08,
    parts.draw_feathers: 0.05,
    parts.draw_wings: 0.04,
}
"""How often each is drawn."""


class Composite(NamedTuple):
    subject: Layer
    body: Floats
    """The opacity without the fine parts."""
    background: Floats


def frame_subject(
    image: Pixels, mask: Pixels, side: int, scale: float, random: Generator
) -> tuple[Floats, Floats]:
    """A photograph's colour and mask in a square at that `scale`, mostly at the subject's edge."""
    inside = (mask > 127).astype(np.uint8)
    edge = cv2.findNonZero(cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((3, 3))))
    anywhere = edge is None or random.random() < 0.12
    centre = random.uniform(0, mask.shape[::-1]) if anywhere else random.choice(edge).ravel()
    turn = random.uniform(0, 360) if random.random() < 0.5 else 0
    motion: Floats = cv2.getRotationMatrix2D(tuple(map(float, centre)), turn, scale)
    motion[:, 2] += side * random.uniform(0.3, 0.7, 2) - centre
    colour, alpha = (
        to_unit(cv2.warpAffine(each, motion, (side, side), None, flags, cv2.BORDER_REFLECT))
        for each, flags in ((image, cv2.INTER_CUBIC), (mask, cv2.INTER_LINEAR))
    )
    return colour, alpha


def compose(
    colour: Floats, mask: Floats, scale: float, scenery: Pixels, random: Generator
) -> Composite:
    """From a subject as `frame_subject` gives it, and another photograph."""
    side, texture = len(mask), _crop_scenery(scenery, len(mask), random)
    # A mask that was drawn by eye takes in a rim of the old background.
    smooth = cv2.GaussianBlur(mask, (0, 0), 1.3 * scale + 0.4)
    body = np.clip((smooth - 0.8) * (4 * scale + 2) + 0.5, 0, 1) if smooth.max() > 0 else smooth
    if random.random() < 0.15:
        body, colour = _draw_shape(side, random), _recolour(texture, random)
    elif random.random() < 0.3:
        colour = _recolour(colour, random)
    colour = colour + random.uniform(0, 0.5) * take_detail(np.rot90(texture).copy())
    blends_in = random.random() < 0.17
    if blends_in:
        colour = _sink_into_ground(colour, random)
    elif random.random() < 0.3:
        body = body * (1 - _draw_openings(side, random))
    subject = Layer.of(colour.clip(0, 1), body)

    part_scale = pick_log(0.6, 2.2, random)
    if (roots := _find_roots(body)) is not None:
        beyond = _extend(colour, body)
        for _ in range(random.choice(4, p=[0.22, 0.45, 0.23, 0.1])):
            part = _draw_part(roots, beyond, texture, part_scale, random)
            subject = part.lay_over(subject) if random.random() < 0.6 else subject.lay_over(part)
    if random.random() < 0.3:
        subject = subject.defocus(pick_log(1, 6, random), draw_patches(side, random))

    tone = (
        np.median(colour[::8, ::8][body[::8, ::8] > 0.5], axis=0)
        if body[::8, ::8].max() > 0.5
        else None
    )
    background = draw_backdrop(texture, tone if blends_in else None, random)
    if random.random() < 0.25:
        subject = _spot(subject, background.mean(axis=(0, 1)), texture, random)
    if random.random() < 0.45:
        background = cast_shadow(background, subject.alpha, random)
    if random.random() < 0.4:
        background = scatter_marks(background, subject.alpha, part_scale, random)
    return Composite(subject, body, background)


def focus_on_subject(scene: Composite, random: Generator) -> Floats:
    """What a stack's slice at the subject's depth shows. Some of either may lie at other depths."""
    side, subject = len(scene.body), scene.subject
    background = blur_by_disc(scene.background, pick_log(1.5, 14, random))
    if random.random() < 0.35:  # the ground on which it stands
        background = blend(background, scene.background, draw_patches(side, random))
    if random.random() < 0.6:
        subject = subject.defocus(pick_log(1, 10, random), draw_patches(side, random))
    # Alignment and levelling leave a little over.
    shift = np.column_stack([np.eye(2), random.normal(0, 0.4, 2)])
    light = subject.cover(background) * np.float32(1 + random.normal(0, 0.015))
    return cv2.warpAffine(light, shift, (side, side), borderMode=cv2.BORDER_REPLICATE)


def _draw_part(
    roots: Roots, beyond: Floats, texture: Floats, scale: float, random: Generator
) -> Layer:
    draw = list(PARTS)[random.choice(len(PARTS), p=list(PARTS.values()))]
    sketch = Sketch(len(beyond))
    draw(sketch, roots, scale, random)
    alpha, shade = sketch.finish()
    # Most parts have the colour of the body beside them, and fur nearly always.
    if random.random() < (0.12 if draw is parts.draw_fur else 0.4):
        beyond = blend(beyond, pick_colour(random) + 0 * beyond, random.uniform(0.4, 1) + 0 * alpha)
    colour = beyond * to_three(shade) + random.uniform(0, 0.7) * take_detail(texture[::-1].copy())
    return Layer.of(colour.clip(0, 1), alpha)


def _find_roots(body: Floats) -> Roots | None:
    rows, columns = np.nonzero((body > 0.5) & (cv2.erode(body, np.ones((3, 3))) <= 0.5))
    if len(rows) < 8:
        return None
    smooth = cv2.blur(body, (9, 9))
    across, down = (cv2.Sobel(smooth, -1, x, 1 - x)[rows, columns] for x in (1, 0))
    return Roots(np.column_stack([columns, rows]).astype(float), np.arctan2(-down, -across))


def _extend(colour: Floats, body: Floats) -> Floats:
    """The body's colours, carried on beyond it."""
    small, known = (
        cv2.resize(each, (48, 48), interpolation=cv2.INTER_AREA) for each in (colour, body)
    )
    return cv2.resize(inpaint(small, (known >= 0.9 * known.max()).astype(np.float32)), body.shape)


def _draw_shape(side: int, random: Generator) -> Floats:
    """A made thing with a hard edge: a ring, a frame, a bar or a disc."""
    corners = random.choice([3, 4, 4, 6, 64, 64, 64])
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + random.uniform(0, 7)
    outline = (
        np.column_stack([np.cos(angles), np.sin(angles)]) * side * random.uniform(0.15, 0.65, 2)
    )
    outline, sketch = outline @ _turn(random.uniform(0, 7)), Sketch(side)
    centre = side * random.uniform(0.25, 0.75, 2)
    sketch.draw_shape(centre + outline, 0.5)
    if random.random() < 0.7:
        sketch.draw_shape(centre + outline * random.uniform(0.4, 0.92), 0.5, opacity=0)
    return sketch.finish()[0]


def _draw_openings(side: int, random: Generator) -> Floats:
    """(S, S): holes and slits, from a few pixels wide to half the frame."""
    sketch = Sketch(side)
    for _ in range(random.integers(1, 7)):
        angles = np.sort(random.uniform(0, 2 * np.pi, random.choice([3, 4, 6, 30])))
        radii = pick_log(4, 60, random) * np.array([1, pick_log(0.08, 1, random)])
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) * radii
        sketch.draw_shape(random.uniform(0, side, 2) + outline @ _turn(random.uniform(0, 7)), 0.5)
    return sketch.finish()[0]


def _spot(subject: Layer, colour: Floats, texture: Floats, random: Generator) -> Layer:
    """Pits, glints or markings of about the background's `colour`, which are no gaps."""
    side = len(subject.alpha)
    pattern = draw_bumps((side, side), random, round(pick_log(8, 90, random)))
    pattern += random.uniform(0, 8) * take_detail(texture)[..., 1]
    share = ((pattern - random.uniform(0.4, 1)) * pick_log(1.5, 8, random)).clip(0, 1)
    spots = (colour + random.normal(0, 0.04, 3).astype(np.float32) + 0.3 * (texture - 0.45)).clip(
        0, 1
    )
    spotted = Layer.of(spots, subject.alpha).colour
    return Layer(blend(subject.colour, spotted, share * draw_patches(side, random)), subject.alpha)


def _sink_into_ground(colour: Floats, random: Generator) -> Floats:
    """Mostly black or mostly pale, so that much of it matches a background of its own tone."""
    strength = np.float32(random.uniform(1.5, 3.5))
    if random.random() < 0.55:
        return colour.clip(0, 1) ** strength * np.float32(random.uniform(0.3, 0.9))
    return 1 - (1 - colour).clip(0, 1) ** strength * np.float32(random.uniform(0.3, 0.9))


def _crop_scenery(photograph: Pixels, side: int, random: Generator) -> Floats:
    """Mostly scaled down, and so as crisp as drawn parts are: sharpness must not give them away."""
    scale = pick_log(0.45, 1.4, random)
    scaled = cv2.resize(photograph, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    shift = np.column_stack([np.eye(2), np.rint(random.uniform(0, scaled.shape[1::-1]))])
    part = to_unit(cv2.warpAffine(scaled, shift, (side, side), borderMode=cv2.BORDER_REFLECT))
    return (part + random.uniform(0, 0.6) * take_detail(part)).clip(0, 1)


def _recolour(colour: Floats, random: Generator) -> Floats:
    grey = to_three(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY))
    contrast = np.float32(random.uniform(0.2, 1.2))
    return pick_colour(random) + contrast * (0.7 * grey + 0.3 * colour - grey.mean())


def _turn(angle: float) -> Floats:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
