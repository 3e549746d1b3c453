"""One picture that shows what went in and what was found."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sanet.io.images import make_thumbnail, resize
from sanet.io.picture import Floats, Pixels, Stack, from_unit, thin_indices, to_unit

PANEL = 480
GAP = 6
SHOWN_SLICES = 6
OUTLINE = (0, 255, 170)


def draw_preview(image: Pixels, stack: Stack, saliency: Floats) -> Pixels:
    height, width = saliency.shape
    across, down = (max(8, round(side * PANEL / max(width, height))) for side in (width, height))
    colour, grey = resize(image, (across, down)), resize(from_unit(saliency), (across, down))
    small = (across - GAP) // 2, max(1, (down - GAP) // 2)
    slices_height = small[1] + GAP if stack else 0
    sheet = Image.new("RGB", (3 * across + 4 * GAP, down + 2 * GAP + slices_height), "white")
    panels = {
        "all in focus" if stack else "photograph": colour,
        "saliency": grey,
        "subject": draw_overlay(colour, grey),
    }
    for column, (title, pixels) in enumerate(panels.items()):
        sheet.paste(_add_title(pixels, title), (GAP + column * (across + GAP), GAP))
    for column, index in enumerate(thin_indices(len(stack), SHOWN_SLICES)):
        panel = _add_title(make_thumbnail(stack[index], small), f"slice {index}")
        sheet.paste(panel, (GAP + column * (across + GAP) // 2, down + 2 * GAP))
    return np.asarray(sheet)


def draw_overlay(colour: Pixels, grey: Pixels) -> Pixels:
    """uint8 RGB, dimmed outside a uint8 map of its size, and with the map's outline."""
    dimmed = from_unit(to_unit(colour) * (0.3 + 0.7 * to_unit(grey)[..., None]))
    outlines, _ = cv2.findContours(
        (grey > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    return cv2.drawContours(dimmed, outlines, -1, OUTLINE, 1, cv2.LINE_AA)


def _add_title(pixels: Pixels, title: str) -> Image.Image:
    panel = Image.fromarray(pixels).convert("RGB")
    font = ImageFont.load_default(15)
    ImageDraw.Draw(panel).text((6, 4), title, "white", font, stroke_width=2, stroke_fill="black")
    return panel
