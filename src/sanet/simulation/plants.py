"""Drawn plants and bundles of strands: leafy and thin subjects, which saliency data sets lack."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, Pixels
from sanet.simulation.staging import draw_bumps

SIDE = 640
"""They are drawn large, and scaled down where they are pasted."""
STEPS = np.linspace(0, 1, 12)


def draw_plant(grain: Pixels, random: Generator) -> Pixels:
    """RGBA (SIDE, SIDE, 4). `grain` is any RGB photograph; its detail roughens the drawing."""
    canvas = np.zeros((SIDE, SIDE, 4), np.uint8)
    if random.random() < 0.15:
        _draw_strands(canvas, random)
    else:
        potted = random.random() < 0.55
        root = SIDE * np.array([0.5, random.uniform(0.62, 0.8) if potted else 1])
        if potted:
            _draw_pot(canvas, root, random)
        _draw_foliage(canvas, root, random)
    detail = cv2.resize(grain, (SIDE, SIDE)).astype(np.float32) / 255
    detail -= cv2.GaussianBlur(detail, (0, 0), 5)
    light = (
        1 + 0.25 * draw_bumps(canvas.shape, random, 5) + 0.12 * draw_bumps(canvas.shape, random, 50)
    )
    canvas[..., :3] = (canvas[..., :3] * (light[..., None] + 0.9 * detail)).clip(0, 255)
    return canvas


def _draw_foliage(canvas: Pixels, root: Floats, random: Generator) -> None:
    """Stems are drawn from the back, which lies in shade, to the front."""
    hue = random.uniform(0.15, 0.36) if random.random() < 0.9 else random.uniform(0, 0.15)
    saturation, value = random.uniform(0.45, 0.9), random.uniform(0.35, 0.8)
    grassy, spread = random.random() < 0.25, random.uniform(0.3, 0.9)
    leaf, breadth = SIDE * random.uniform(0.05, 0.22), np.exp(random.uniform(-2.7, -1))
    stems = int(random.integers(25, 70) if grassy else np.exp(random.uniform(1.2, 3.6)))
    leaves, tips = int(random.integers(4, 13)), []
    for number in range(stems):
        shade = value * (0.35 + 0.65 * (number + 1) / stems)

        def pick_green(shade: float = shade) -> Floats:
            return _from_hsv(
                hue + random.normal(0, 0.015), saturation, shade * random.uniform(0.6, 1.35)
            )

        angle, length = random.normal(0, spread), root[1] * random.uniform(0.4, 0.9)
        start = root + np.array([random.normal(0, 0.04 * SIDE), 0])
        if grassy:
            _draw_leaf(
                canvas, _trace_arc(start, angle / 2, length, angle * 1.5), 0.035, pick_green()
            )
            continue
        stem = _trace_arc(start, angle * 0.7, length * 0.85, angle * 0.6)
        cv2.polylines(canvas, [stem.astype(np.int32)], False, _to_opaque(pick_green() * 0.8), 4)
        for place in stem[random.integers(2, len(stem), leaves)]:
            turn, size = angle + random.normal(0, 0.9), leaf * random.uniform(0.6, 1.3)
            _draw_leaf(
                canvas, _trace_arc(place, turn, size, random.normal(0, 0.6)), breadth, pick_green()
            )
        tips.append(stem[-1])
    petal, size = random.choice([0, 0.05, 0.13, 0.8, 0.92]), SIDE * random.uniform(0.025, 0.08)
    flowering = tips[-14:] if random.random() < 0.45 else []
    for tip in flowering:
        for turn in random.uniform(0, 2 * np.pi, 14):
            colour = _from_hsv(petal, random.uniform(0.6, 1), random.uniform(0.55, 1))
            _draw_leaf(
                canvas, _trace_arc(tip, turn, size * random.uniform(0.6, 1.2), 0.3), 0.25, colour
            )


def _draw_leaf(canvas: Pixels, rib: Floats, breadth: float, colour: Floats) -> None:
    """Two halves that catch the light differently, and darken towards the stalk."""
    tangents = np.gradient(rib, axis=0)
    widths = breadth * len(rib) * np.sin(np.pi * STEPS**0.8)[:, None]
    across = tangents[:, ::-1] * [1, -1] * widths
    outline = np.vstack([rib + across, (rib - across)[::-1]]).astype(np.int32)
    cv2.fillPoly(canvas, [outline], _to_opaque(colour * 0.6))
    for side, light in ((1, 1.1), (-1, 0.85)):
        for first, gain in ((1, 0.8), (3, 0.9), (5, 1)):
            half = np.vstack([rib[first:], (rib + 0.9 * side * across)[first:][::-1]])
            cv2.fillPoly(canvas, [half.astype(np.int32)], _to_opaque(colour * light * gain))
    cv2.polylines(canvas, [rib.astype(np.int32)], False, _to_opaque(colour * 1.25))


def _draw_pot(canvas: Pixels, root: Floats, random: Generator) -> None:
    (x, y), radius = root.astype(int), int(SIDE * random.uniform(0.12, 0.25))
    clay = random.random() < 0.5
    colour = _from_hsv(0.05, 0.7, 0.65) if clay else _from_hsv(*random.uniform(0.05, [1, 0.6, 0.9]))
    taper, rim = random.uniform(0.65, 1), int(y + 0.25 * radius)
    for column in np.linspace(-1, 1, 3 * radius):
        lit = colour * (0.45 + 0.65 * np.cos(1.2 * (column + 0.25)))
        top, foot = int(x + column * radius), int(x + column * radius * taper)
        cv2.line(canvas, (top, y), (foot, SIDE), _to_opaque(lit), 2)
        cv2.line(canvas, (top, y), (top, rim), _to_opaque(lit * 1.15), 2)
    cv2.ellipse(canvas, (x, y), (radius, radius // 7), 0, 0, 360, _to_opaque(colour * 0.25), -1)


def _draw_strands(canvas: Pixels, random: Generator) -> None:
    palette = [_from_hsv(*random.uniform([0, 0.1, 0.4], 1)) for _ in range(random.integers(1, 7))]
    thickness, count = int(random.integers(4, 12)), int(random.integers(20, 160))
    for number in range(count):
        start = SIDE * np.array([random.normal(0.5, 0.15), 1])
        length = SIDE * random.uniform(0.6, 1)
        strand = _trace_arc(start, random.normal(0, 0.12), length, random.normal(0, 0.3))
        colour = palette[random.integers(len(palette))] * (0.4 + 0.6 * number / count)
        for width, light in ((thickness, 0.55), (thickness // 2, 1)):
            cv2.polylines(
                canvas, [strand.astype(np.int32)], False, _to_opaque(colour * light), width
            )


def _trace_arc(start: Floats, angle: float, length: float, bend: float) -> Floats:
    """Points (N, 2) that set out at `angle` from straight up, and turn by `bend`."""
    angles = angle + bend * STEPS
    moves = np.column_stack([np.sin(angles), -np.cos(angles)]) * length / len(STEPS)
    return start + np.cumsum(moves, axis=0) - moves[0]


def _from_hsv(hue: float, saturation: float, value: float) -> Floats:
    return 255 * np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def _to_opaque(colour: Floats) -> tuple[float, ...]:
    return (*colour.tolist(), 255)
