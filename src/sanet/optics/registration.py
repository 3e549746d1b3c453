"""Find the similarity between two pictures that may differ in focus and exposure."""

import cv2
import numpy as np

from sanet.io.picture import Floats, Pixels
from sanet.optics.defocus import GAMMA

COARSEST_SIDE = 24
MOST_POINTS = 12_000
STEPS = 12
SETTLED, NEAR_ENOUGH = 0.01, 0.1
"""The last step, in pixels: at the finest level, and at those that only lead there."""
DEFOCUS_REACH = 8
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)


def build_pyramid(pixels: Pixels) -> list[Floats]:
    """uint8 RGB to levels (h, w, 4) of light, its slopes and its curvature; finest first.

    Defocus spreads linear light evenly, so there it moves no edge.
    """
    light: Floats = cv2.cvtColor(cv2.LUT(pixels, _LINEAR), cv2.COLOR_RGB2GRAY)
    light /= light.mean() + 1e-4
    levels: list[Floats] = []
    while not levels or min(light.shape) >= COARSEST_SIDE:
        smooth = cv2.GaussianBlur(light, (0, 0), 1)
        slopes = (cv2.Sobel(smooth, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))
        levels.append(cv2.merge([smooth, *slopes, cv2.Laplacian(smooth, -1)]))
        light = cv2.pyrDown(light)
    return levels


def register(fixed: list[Floats], moving: list[Floats]) -> Floats:
    """The 3 x 3 map from `fixed`'s pixels to `moving`'s; the identity where nothing matches."""
    motion = np.eye(3)
    for first, second in zip(reversed(fixed), reversed(moving), strict=True):
        motion[:2, 2] *= 2
        motion = _refine(first, second, motion, SETTLED if first is fixed[0] else NEAR_ENOUGH)
    plausible = (
        0.7 < np.linalg.det(motion) < 1.4 and np.abs(motion[:2, 2]).max() < max(first.shape) / 3
    )
    return motion if plausible else np.eye(3)


def _refine(fixed: Floats, moving: Floats, motion: Floats, least_step: float) -> Floats:
    """Gauss-Newton steps on a grid of points, with weights that ignore what does not fit."""
    height, width = fixed.shape[:2]
    if min(height, width) < 12:
        return motion
    stride = int(np.ceil(np.sqrt(height * width / MOST_POINTS)))
    rows, columns = np.mgrid[3 : height - 3 : stride, 3 : width - 3 : stride].astype(np.float32)
    here = fixed[3:-3:stride, 3:-3:stride].reshape(-1, 4).T.copy()
    radius, centre = np.float32(np.hypot(height, width) / 2), np.array([width, height]) / 2
    x, y = (columns.ravel() - width / 2) / radius, (rows.ravel() - height / 2) / radius
    for _ in range(STEPS):
        across, down = (a * columns + b * rows + c for a, b, c in motion[:2].astype(np.float32))
        inside = abs(across - width / 2) < width / 2 - 3
        inside &= abs(down - height / 2) < height / 2 - 3
        there = cv2.remap(moving, across, down, cv2.INTER_LINEAR).reshape(-1, 4).T.copy()
        light, slope_x, slope_y, curvature = (here + there) / 2
        residual = here[0] - there[0]
        residual -= curvature * _estimate_defocus(
            residual, curvature * inside.ravel(), rows.shape, stride
        )
        scaling, turning = x * slope_x + y * slope_y, x * slope_y - y * slope_x
        # The last two terms soak up changes of exposure and of blur.
        terms = np.stack([slope_x, slope_y, scaling, turning, light, curvature])
        weights = inside.ravel() * _weigh_residual(residual, light)
        normal = (terms * weights) @ terms.T + 1e-4 * len(x) ** 0.5 * np.eye(len(terms))
        step = np.linalg.solve(normal, terms @ (weights * residual))[:4]
        scale, turn = step[2:] / radius
        change = np.array([[scale, -turn], [turn, scale]])
        motion = motion + motion[:, :2] @ np.column_stack([change, step[:2] - change @ centre])
        if np.abs(step).max() < least_step:
            break
    return motion


def _estimate_defocus(
    residual: Floats, curvature: Floats, grid: tuple[int, ...], stride: int
) -> Floats:
    """The change of blur around each point: how much of the residual follows the curvature."""
    window = (2 * (DEFOCUS_REACH // stride) + 1,) * 2
    covariance, energy = (
        cv2.blur((part * curvature).reshape(grid), window) for part in (residual, curvature)
    )
    return (covariance / (energy + 1e-6)).ravel()


def _weigh_residual(residual: Floats, light: Floats) -> Floats:
    """Low for highlights, which clip, and for outliers, such as things that move."""
    noise = np.sqrt(light + 0.05)
    error = np.abs(residual) / noise
    usual = np.sort(error[::7])[len(error) // 14]
    return 1 / (noise**2 * (1 + (error / (3 * usual + 1e-3)) ** 2))
