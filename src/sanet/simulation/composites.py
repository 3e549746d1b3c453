"""Scenes whose true opacity is known: a subject with drawn parts, before some background."""

import string
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels, to_unit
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
    parts.draw_fur: 0.2,
    parts.draw_locks: 0.16,
    parts.draw_legs: 0.2,
    parts.draw_bristles: 0.1,
    parts.draw_cords: 0.08,
    parts.draw_leaves: 0.1,
    parts.draw_lattice: 0.08,
    parts.draw_feathers: 0.04,
    parts.draw_wings: 0.04,
}
"""How often each is drawn."""
HAIR = parts.draw_fur, parts.draw_locks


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
    body, colour = _trim(mask, colour, scale, random)
    if random.random() < 0.15:
        body, colour = _draw_shape(side, random), _recolour(texture, random)
    elif random.random() < 0.3:
        colour = _recolour(colour, random)
    colour = colour + random.uniform(0, 0.5) * take_detail(np.rot90(texture).copy())
    blends_in = random.random() < 0.17
    if blends_in:
        colour = _sink_into_ground(colour, random)
    elif random.random() < 0.3:
        body = body * (1 - _draw_openings(side, random, random.uniform(0, side, (20, 2))))
    if not blends_in and random.random() < 0.4:
        colour = _add_markings(colour, body, texture, random)
    has_mane = not blends_in and random.random() < 0.22
    if has_mane:
        colour = blend(
            _extend(colour, body) + take_detail(np.rot90(texture).copy()) / 4,
            colour,
            cv2.blur(body, (9, 9)) ** 4,
        )
    colour, part_scale = colour.clip(0, 1), pick_log(0.6, 2.2, random)
    subject = Layer.of(colour, _fray(body, part_scale, random) if has_mane else body)
    for _ in range(0 if has_mane else random.choice(4, p=[0.16, 0.5, 0.25, 0.09])):
        part = _draw_part(colour, body, texture, part_scale, random)
        subject = part.lay_over(subject) if random.random() < 0.5 else subject.lay_over(part)
    if random.random() < 0.25:
        subject = subject.defocus(pick_log(1, 7, random), draw_patches(side, random))
    if random.random() < 0.3:  # few lenses are sharp to the pixel
        subject = subject.soften(pick_log(0.5, 1.8, random))

    tone = (
        np.median(colour[::8, ::8][body[::8, ::8] > 0.5], axis=0)
        if body[::8, ::8].max() > 0.5
        else None
    )
    background = draw_backdrop(texture, tone if blends_in else None, random)
    if random.random() < 0.2:
        subject = _spot(subject, float(background.mean()), texture, random)
    elif random.random() < 0.12:
        subject = _stick_label(subject, background.mean(axis=(0, 1)), random)
    if random.random() < 0.45:
        background = cast_shadow(background, subject.alpha, random)
    if random.random() < 0.4:
        background = scatter_marks(background, subject.alpha, part_scale, random)
    return Composite(subject, body, background)


def _draw_part(
    colour: Floats, body: Floats, texture: Floats, scale: float, random: Generator
) -> Layer:
    """Fine parts of one kind that grow from a `body` of that `colour`, if it has an edge."""
    draw = list(PARTS)[random.choice(len(PARTS), p=list(PARTS.values()))]
    sketch = Sketch(len(body))
    if (roots := _find_roots(body)) is not None:
        draw(sketch, roots, scale, random)
    alpha, shade = sketch.finish()
    if draw in HAIR and random.random() < 0.6:
        alpha, shade = _add_down(alpha, shade, body, random)
    colour = _extend(colour, body)
    # Most parts have the colour of the body beside them, and hair nearly always.
    if random.random() < (0.15 if draw in HAIR else 0.4):
        colour = blend(colour, pick_colour(random) + 0 * colour, random.uniform(0.4, 1) + 0 * alpha)
    detail = random.uniform(0, 0.3 if draw in HAIR else 0.8) * take_detail(texture[::-1].copy())
    return Layer.of((colour * to_three(shade) + detail).clip(0, 1), alpha)


def _fray(body: Floats, scale: float, random: Generator) -> Floats:
    """The opacity of a body whose outer part is hair, through which the background shows."""
    inset = cv2.distanceTransform((body > 0.5).astype(np.uint8), cv2.DIST_L2, 3).clip(0, 100)
    depth = min(pick_log(5, 35, random), 0.6 * float(inset.max()))
    alpha = core = np.minimum(body, (inset - depth).clip(0, 1))
    for draw in (HAIR[random.integers(2)], parts.draw_locks):
        sketch = Sketch(len(body))
        if (roots := _find_roots(core)) is not None:
            draw(sketch, roots, scale, random)
        hair, shade = sketch.finish()
        alpha = alpha + (1 - alpha) * _add_down(hair, shade, core, random)[0]
    return alpha


def _add_down(
    alpha: Floats, shade: Floats, body: Floats, random: Generator
) -> tuple[Floats, Floats]:
    """Most hairs are too fine to be seen one by one, and make a veil among those that are."""
    width = 2 * round(pick_log(1.5, 9, random)) + 1
    veil = cv2.stackBlur(np.maximum(alpha, body), (width, width)) * random.uniform(0.5, 1)
    hair = alpha * random.uniform(0.2, 0.9)
    both = hair + (1 - hair) * veil
    return both, 1 + (shade - 1) * hair / (both + 1e-3)


def _trim(mask: Floats, colour: Floats, scale: float, random: Generator) -> tuple[Floats, Floats]:
    """A mask that was drawn by eye takes in a rim of the old background, which has to go."""
    smooth = cv2.GaussianBlur(mask, (0, 0), 0.8 * scale + 0.3)
    body = np.clip((smooth - random.uniform(0.6, 0.8)) * (3 * scale + 2) + 0.5, 0, 1) * (
        smooth > 0.1
    )
    # Thin parts keep their place, and take the colour of their middle.
    core = smooth**8 + np.float32(1e-6)
    window = (2 * round(1.5 * scale) + 1,) * 2
    inner = cv2.blur(colour * to_three(core), window) / to_three(cv2.blur(core, window))
    return body, blend(inner, colour, smooth**4)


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


def _draw_openings(side: int, random: Generator, places: Floats) -> Floats:
    """(S, S): holes and slits at some `places`, from a few pixels wide to half the frame."""
    sketch = Sketch(side)
    for _ in range(random.integers(1, 7)):
        angles = np.sort(random.uniform(0, 2 * np.pi, random.choice([3, 4, 6, 30, 30])))
        radii = pick_log(4, 60, random) * np.array([1, pick_log(0.08, 1, random)])
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) * radii
        sketch.draw_shape(random.choice(places) + outline @ _turn(random.uniform(0, 7)), 0.5)
    return sketch.finish()[0]


def _add_markings(colour: Floats, body: Floats, texture: Floats, random: Generator) -> Floats:
    """Eyes, noses and buttons, which are shaped as openings are, but show no background."""
    inside = np.argwhere(cv2.erode(body, np.ones((15, 15))) > 0.9)[:, ::-1]
    if not len(inside):
        return colour
    grey = to_three(cv2.cvtColor(np.rot90(texture, 2).copy(), cv2.COLOR_RGB2GRAY))
    tone = pick_colour(random) * np.float32(random.choice([0.12, 0.35, 1]))
    marking = tone + np.float32(random.uniform(0, 0.6)) * (grey - grey.mean())
    shapes = _draw_openings(len(body), random, inside)
    share = cv2.GaussianBlur(shapes, (0, 0), pick_log(0.3, 1.5, random))
    if random.random() < 0.4:  # on a plain coat, they stand out the most
        colour = blend(
            colour, _recolour(colour, random) * 0.5 + tone[::-1] * 0.2 + 0.25, 0.8 + 0 * body
        )
    return blend(colour, marking, share * cv2.erode(body, np.ones((7, 7))))


def _spot(subject: Layer, grey: float, texture: Floats, random: Generator) -> Layer:
    """Pits, glints or markings of about the background's `grey`, which are no gaps."""
    side = len(subject.alpha)
    pattern = draw_bumps((side, side), random, round(pick_log(8, 90, random)))
    pattern += random.uniform(0, 8) * take_detail(texture)[..., 1]
    share = ((pattern - random.uniform(0.4, 1)) * pick_log(1.5, 8, random)).clip(0, 1)
    spots = (grey + random.normal(0, 0.04, 3).astype(np.float32) + 0.3 * (texture - 0.45)).clip(
        0, 1
    )
    spotted = Layer.of(spots, subject.alpha).colour
    return Layer(blend(subject.colour, spotted, share * draw_patches(side, random)), subject.alpha)


def _stick_label(subject: Layer, ground: Floats, random: Generator) -> Layer:
    """A patch of about the `ground`'s colour, which only its print tells from an opening."""
    inset = cv2.distanceTransform(np.pad(subject.alpha > 0.9, 1).astype(np.uint8), cv2.DIST_C, 3)
    _, room, _, (x, y) = cv2.minMaxLoc(inset.clip(0, 100))
    if room < 12:
        return subject
    across, down = np.rint(room * random.uniform(0.5, 0.9, 2)).astype(int).tolist()
    ink, line = (
        np.zeros((2 * down, 2 * across), np.uint8),
        round(random.uniform(0.25, 0.9) * down) + 5,
    )
    for row in range(line + down // 4, 2 * down - 2, round(line * random.uniform(1, 2))):
        word = "".join(random.choice(list(string.ascii_letters), max(1, 2 * across // line)))
        font, stoutness = int(random.integers(4)), 1 + line // 14
        cv2.putText(ink, word, (across // 4, row), font, line / 30, [255], stoutness, cv2.LINE_AA)
    paper = (ground + random.normal(0, 0.03)).clip(0, 1)
    label = paper + to_unit(ink)[..., None] * ((paper + 0.5) % 1 - paper)
    colour = subject.colour.copy()
    colour[y - 1 - down : y - 1 + down, x - 1 - across : x - 1 + across] = label
    return Layer(colour, subject.alpha)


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
