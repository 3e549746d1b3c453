"""Drawn fine parts, which saliency data sets lack: legs, cords, fur, feathers, wings, lattices.

Each is drawn on a `Sketch` from roots on a subject's edge. Lengths are in pixels of the scene.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats, to_unit
from sanet.simulation.layers import pick_log
from sanet.simulation.staging import draw_bumps

OVERSAMPLING = 2
_SHIFT = 3


class Roots(NamedTuple):
    places: Floats
    """(N, 2): x and y."""
    angles: Floats
    """(N,): outwards."""

    def pick(self, count: int, random: Generator) -> "Roots":
        chosen = random.integers(len(self.angles), size=count)
        return Roots(self.places[chosen], self.angles[chosen])


class Sketch:
    """Opacity and shade, drawn larger than the scene so that a hair can be thinner than a pixel."""

    def __init__(self, side: int) -> None:
        self.side = side
        self._planes = np.zeros((OVERSAMPLING * side, OVERSAMPLING * side, 2), np.uint8)

    def draw_lines(self, curves: Floats, width: float, shade: float, opacity: float = 1) -> None:
        """`curves` are (N, points, 2). A `shade` of one half leaves the part's colour as it is."""
        thickness = max(1, round(OVERSAMPLING * width))
        opacity *= min(1, OVERSAMPLING * width)
        ink = _to_ink(shade, opacity)
        cv2.polylines(self._planes, _to_points(curves), False, ink, thickness, cv2.LINE_AA, _SHIFT)

    def draw_shape(self, outline: Floats, shade: float, opacity: float = 1) -> None:
        ink = _to_ink(shade, opacity)
        cv2.fillPoly(self._planes, _to_points(outline[None]), ink, cv2.LINE_AA, _SHIFT)

    def finish(self) -> tuple[Floats, Floats]:
        """The opacity (S, S), and a factor on the colour (S, S)."""
        planes = to_unit(cv2.resize(self._planes, (self.side,) * 2, interpolation=cv2.INTER_AREA))
        opacity, shade = cv2.split(planes)
        return opacity, 2 * shade / (opacity + 1e-3)


def draw_legs(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """Jointed and tapering, and often with bristles."""
    thickness, bristly = scale * pick_log(0.7, 7, random), random.random() < 0.6
    for place, angle in zip(*roots.pick(int(random.integers(1, 8)), random), strict=True):
        width, angle = thickness * random.uniform(0.6, 1.4), angle + random.normal(0, 0.4)
        place = place - 4 * _to_steps(angle)
        for _ in range(random.integers(2, 5)):
            length = scale * random.uniform(12, 55)
            (joint,) = _trace(Roots(place[None], np.array([angle])), length, 0.35, random)
            if bristly:
                _draw_barbs(sketch, joint, width / 2 + scale * random.uniform(2, 9), 12, random)
            shade = random.uniform(0.3, 0.55)
            sketch.draw_lines(joint[None], width, shade)
            if width > 2.5:
                sketch.draw_lines(
                    joint[None] - width / 6, width / 3, shade * random.uniform(1, 1.9)
                )
            place, angle = joint[-1], angle + random.normal(0, 0.6)
            width *= random.uniform(0.55, 0.95)


def draw_cords(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """Long and even, as antennae, stalks, wires and loops are."""
    count, length = int(random.integers(1, 6)), scale * random.uniform(40, 260)
    curves = _trace(roots.pick(count, random), length, pick_log(0.3, 6, random), random, 24)
    sketch.draw_lines(curves, scale * pick_log(0.4, 6, random), random.uniform(0.3, 0.7))


def draw_bristles(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    for _ in range(2):
        chosen = roots.pick(round(pick_log(8, 150, random)), random)
        chosen = chosen._replace(angles=chosen.angles + random.normal(0, 0.35, len(chosen.angles)))
        curves = _trace(chosen, scale * pick_log(6, 45, random), 0.6, random)
        width, shade = scale * random.uniform(0.4, 1.3), random.uniform(0.2, 0.6)
        sketch.draw_lines(curves, width / 2, shade)
        sketch.draw_lines(curves[:, :5], width, shade)


def draw_fur(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """Hairs in tufts that share a flow: faint long ones first, and dense short ones over them."""
    length, curl = scale * pick_log(6, 70, random), pick_log(0.2, 2.5, random)
    shape, lean = (sketch.side, sketch.side), random.normal(0, 0.6)
    flow = random.uniform(0, 1) * draw_bumps(shape, random, int(random.integers(4, 20)))
    tufts = np.exp(random.uniform(0, 0.8) * draw_bumps(shape, random, int(random.integers(6, 40))))
    density, spread = pick_log(0.2, 5, random), random.uniform(0.05, 0.45)
    for reach, opacity in ((1.5, 0.3), (1.15, 0.5), (0.85, 0.75), (0.6, 1), (0.4, 1)):
        count = min(1000, 1 + round(density * len(roots.angles) / reach**2 / 4))
        places, angles = roots.pick(count, random)
        columns, rows = places.astype(int).T
        angles = angles + lean + flow[rows, columns] + random.normal(0, spread, count)
        places = places - _to_steps(angles) * random.uniform(0, 0.4 * length, (count, 1))
        curves = _trace(Roots(places, angles), reach * length * tufts[rows, columns], curl, random)
        width = scale**0.5 * random.uniform(0.3, 0.8)
        sketch.draw_lines(curves, width, random.uniform(0.38, 0.66), opacity)


def draw_locks(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """Long hair in strands that fan out or come to a point, from a faint veil to nearly solid."""
    length, curl = scale * pick_log(25, 150, random), pick_log(0.3, 2.5, random)
    chosen = roots.pick(round(pick_log(6, 60, random)), random)
    angles = chosen.angles + random.normal(0, 0.7) + random.normal(0, 0.3, len(chosen.angles))
    starts = Roots(chosen.places - 0.15 * length * _to_steps(angles), angles)
    along, density = np.linspace(0, 1, 10)[:, None], pick_log(5, 40, random)
    for guide in _trace(starts, length, curl, random, len(along)):
        count, breadth = 1 + round(density * random.uniform(0.3, 1.5)), scale * random.uniform(2, 8)
        at_root, at_tip = random.normal(0, breadth, (2, count, 1, 2))
        reach = random.uniform(0.4, 1, (count, 1, 1))
        hairs = guide[0] + reach * (guide - guide[0]) + at_root * (1 - along)
        hairs += pick_log(0.2, 2.5, random) * at_tip * along
        sketch.draw_lines(hairs, 0.5, random.uniform(0.4, 0.62), random.uniform(0.3, 1))


def draw_feathers(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    length, barb = scale * random.uniform(30, 130), scale * random.uniform(6, 26)
    for shaft in _trace(roots.pick(int(random.integers(1, 6)), random), length, 0.7, random):
        _draw_barbs(sketch, shaft, barb, round(length * random.uniform(0.5, 2.5) / scale), random)
        sketch.draw_lines(shaft[None], scale * random.uniform(0.6, 1.8), 0.45)


def draw_wings(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """Translucent, between opaque veins."""
    length, opacity = scale * random.uniform(50, 160), random.uniform(0.2, 0.8)
    for rib in _trace(roots.pick(int(random.integers(1, 3)), random), length, 0.3, random, 16):
        across = _span_blade(rib, random.uniform(0.12, 0.3) * length)
        sketch.draw_shape(np.vstack([rib + across, (rib - across)[::-1]]), 0.65, opacity)
        veins = rib + np.linspace(-1, 1, int(random.integers(3, 8)))[:, None, None] * across
        cross_veins = veins.transpose(1, 0, 2)[random.integers(len(rib), size=4)]
        for curves in (veins, cross_veins):
            sketch.draw_lines(curves, scale * random.uniform(0.4, 1.2), 0.3)


def draw_leaves(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """On stalks, with gaps of every size between them."""
    size, breadth = scale * pick_log(10, 60, random), pick_log(0.05, 0.35, random)
    stalks = _trace(roots.pick(int(random.integers(3, 12)), random), 2.5 * size, 0.8, random)
    sketch.draw_lines(stalks, scale * random.uniform(0.6, 2.5), 0.4)
    places = stalks.reshape(-1, 2)[random.integers(stalks.size // 2, size=3 * len(stalks))]
    for rib in _trace(Roots(places, random.uniform(0, 7, len(places))), size, 0.6, random):
        across, shade = _span_blade(rib, breadth * size), random.uniform(0.25, 0.7)
        sketch.draw_shape(np.vstack([rib + across, (rib - across)[::-1]]), shade)
        sketch.draw_shape(np.vstack([rib + across, rib[::-1]]), shade * random.uniform(0.8, 1.3))


def draw_lattice(sketch: Sketch, roots: Roots, scale: float, random: Generator) -> None:
    """A wheel with spokes, a net, or a chain of rings."""
    (place,), (angle,) = roots.pick(1, random)
    radius, width = scale * pick_log(8, 90, random), scale * pick_log(0.7, 6, random)
    circle = _to_steps(np.linspace(0, 2 * np.pi, 33)) * [1, random.uniform(0.5, 1)]
    centre, way = place + 0.8 * radius * _to_steps(angle), random.integers(3)
    rim = centre + radius * circle
    if way == 0:
        ends = rim[:: int(random.integers(1, 8))]
        sketch.draw_lines(np.stack([ends, 0 * ends + centre], axis=1), width / 2, 0.45)
    elif way == 1:
        for turn in (0, 8):
            ring = np.roll(rim[:32], turn, axis=0)
            sketch.draw_lines(np.stack([ring[:16:2], ring[:15:-2]], axis=1), width / 2, 0.45)
    links = np.arange(int(random.integers(2, 7)) if way == 2 else 1)[:, None, None]
    rings = rim + 1.6 * radius * links * _to_steps(angle)
    sketch.draw_lines(rings, width, 0.4)
    sketch.draw_lines(rings - width / 6, width / 3, random.uniform(0.4, 0.9))


def _draw_barbs(
    sketch: Sketch, shaft: Floats, length: float, count: int, random: Generator
) -> None:
    along = random.uniform(0, len(shaft) - 1, count)
    places = np.column_stack([np.interp(along, range(len(shaft)), axis) for axis in shaft.T])
    across, down = shaft[-1] - shaft[0]
    angles = np.arctan2(down, across) + random.choice([-1, 1], count) * random.uniform(0.5, 1.1)
    curves = _trace(Roots(places, angles), length, 0.3, random, 4)
    sketch.draw_lines(curves, random.uniform(0.35, 0.9), random.uniform(0.35, 0.6))


def _trace(
    roots: Roots, length: float | Floats, curl: float, random: Generator, points: int = 8
) -> Floats:
    """Curves (N, points, 2) of about that `length`, which turn by about `curl` radians."""
    count, along = len(roots.angles), np.linspace(0, 1, points)
    bend, wave = random.normal(0, curl, (2, count, 1))
    angles = roots.angles[:, None] + bend * along + 0.3 * wave * np.sin(6 * along)
    moves = _to_steps(angles) * (length * random.uniform(0.5, 1.2, count) / points)[:, None, None]
    return roots.places[:, None] + np.cumsum(moves, axis=1) - 2 * moves[:, :1]


def _span_blade(rib: Floats, breadth: float) -> Floats:
    """From each point of a rib to its blade's edge."""
    tangents = np.gradient(rib, axis=0)
    normals = tangents[:, ::-1] * [1, -1] / np.linalg.norm(tangents, axis=1, keepdims=True)
    return normals * breadth * np.abs(np.sin(np.linspace(0, np.pi, len(rib))))[:, None] ** 0.7


def _to_steps(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _to_points(curves: Floats) -> list[Floats]:
    return list(np.rint(curves * OVERSAMPLING * 2**_SHIFT).astype(np.int32))


def _to_ink(shade: float, opacity: float) -> tuple[float, float]:
    return 255 * opacity, 255 * opacity * min(shade, 1)
