"""Drawn walls, floors and fences, made otherwise than the patterns that training sees."""

import numpy as np
from PIL import Image, ImageDraw

from sanet.io.picture import Pixels

KINDS = "bricks", "tiles", "hexagons", "pickets", "netting"
SIZE = 480, 360


def wall(kind: str, seed: int) -> Pixels:
    """uint8 RGB, with no subject."""
    random = np.random.default_rng(seed)
    step = int(random.integers(18, 56))
    ground = (190, 185, 175) if kind == "bricks" else tuple(random.integers(30, 230, 3).tolist())
    usual = np.array((150, 70, 50)) if kind == "bricks" else random.integers(40, 240, 3)
    image = Image.new("RGB", SIZE, ground)
    pen = ImageDraw.Draw(image)
    for row, column in np.ndindex(24, 30):
        fill = tuple((usual * random.uniform(0.85, 1.1)).astype(int).tolist())
        x, y = (column - 1 + row % 2 / 2) * step, row * step
        match kind:
            case "bricks":
                pen.rectangle((2.3 * x, y, 2.3 * (x + step) - 5, y + step - 5), fill)
            case "tiles":
                pen.rounded_rectangle(
                    (column * step, y, (column + 1) * step - 4, y + step - 4), 3, fill
                )
            case "hexagons":
                pen.regular_polygon((x, 0.87 * y, 0.54 * step), 6, 30, fill)
            case "pickets" if row == 0:
                pen.rectangle((x, 0, x + 0.7 * step, SIZE[1]), fill)
                for height in (0.25 * SIZE[1], 0.75 * SIZE[1]):
                    pen.rectangle((x + 0.7 * step, height, x + step, height + 16), fill)
            case "netting":
                pen.regular_polygon((x, 0.75 * y, 0.7 * step), 4, 45, None, fill, 2)
    grain = random.normal(0, 7, (SIZE[1], SIZE[0], 1))
    return (np.asarray(image) + grain).clip(0, 255).astype(np.uint8)
