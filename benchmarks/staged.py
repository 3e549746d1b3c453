"""Test stacks from a renderer that shares no code with sanet's, and that training never sees.

It blurs flat layers with Gaussians in display values, where sanet's blurs sloping ones with discs
in linear light. An image is float32 (H, W, 3) in 0..255 and a map (H, W) in 0..1; depth 0 is
nearest. A stack is ten uint8 slices, nearest focus first.
"""

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels

FOCUS = np.linspace(0, 1, 10)
Layer = tuple[Floats, Floats, float]
"""Colour, opacity and depth."""


def from_depth(image: Floats, depth: Floats) -> list[Pixels]:
    """In layers half a slice apart."""
    steps = np.round(depth * 18)
    return _rendered([(image, np.float32(steps == k), k / 18) for k in np.unique(steps)[::-1]], 5)


def two_depths(image: Floats, mask: Floats) -> list[Pixels] | None:
    """The subject's largest part is near, and the others far; None if it is one part."""
    _, parts, facts, _ = cv2.connectedComponentsWithStats(np.uint8(mask > 0.5))
    areas = facts[1:, cv2.CC_STAT_AREA]
    if np.sum(areas > 0.01 * mask.size) < 2:
        return None
    depth = np.linspace(1, 0.75, len(mask))[:, None].repeat(mask.shape[1], axis=1)
    depth[parts > 0], depth[parts == 1 + areas.argmax()] = 0.7, 0
    return from_depth(image, depth)


def close_up(image: Floats, mask: Floats) -> tuple[Floats, Floats] | None:
    """A crop, if there is one, whose subject covers 55 to 75% and most of the top and sides."""
    random, (height, width) = np.random.default_rng(0), mask.shape
    best, most = None, 0.7
    for _ in range(300):
        rows, columns = (round(side * random.uniform(0.5, 0.8)) for side in (height, width))
        top, left = random.integers(height - rows + 1), random.integers(width - columns + 1)
        part = mask[crop := np.s_[top : top + rows, left : left + columns]]
        rim = np.concatenate([part[0], part[:, 0], part[:, -1]]).mean()
        if 0.55 <= part.mean() <= 0.75 and rim > most:
            best, most = crop, rim
    return best and tuple(cv2.resize(each[best], None, fx=2, fy=2) for each in (image, mask))


def from_matte(image: Floats, alpha: Floats) -> list[Pixels]:
    """A subject with soft edges, well before its own background."""
    share = alpha[..., None]
    front, back = (_continued(image, np.float32(part > 0.98)) for part in (share, 1 - share))
    rest = (image - share * front - (1 - share) * back) / (share**2 + (1 - share) ** 2)
    behind = back + (1 - share) * rest, np.ones_like(alpha), 8 / 9
    return _rendered([behind, (front + share * rest, alpha, 1 / 9)], 8)


def _rendered(layers: list[Layer], widest: float) -> list[Pixels]:
    """`layers` run from far to near."""
    random, slices = np.random.default_rng(0), []
    for focus in FOCUS:
        total = np.zeros((*layers[0][1].shape, 4), np.float32)
        for colour, opacity, depth in layers:
            layer = np.dstack([colour * opacity[..., None], opacity])
            layer = _blurred(layer, widest * abs(depth - focus))
            total = layer + total * (1 - layer[..., 3:])
        light = total[..., :3] / total[..., 3:] + random.normal(0, 1, total[..., :1].shape)
        slices.append(light.clip(0, 255).round().astype(np.uint8))
    return slices


def _blurred(values: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(values, (0, 0), sigma).reshape(values.shape) if sigma > 0.1 else values


def _continued(image: Floats, known: Floats) -> Floats:
    colour = np.broadcast_to((image * known).sum(axis=(0, 1)) / (known.sum() + 1), image.shape)
    for sigma in (64, 16, 4):
        colour = (_blurred(image * known, sigma) + 0.02 * colour) / (_blurred(known, sigma) + 0.02)
    return np.where(known > 0, image, colour).astype(np.float32)
