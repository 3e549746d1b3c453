"""What the page shows of a scene: a whole layer at a small size, or a part of it in detail."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from sanet.capture.scene import Scene
from sanet.errors import SanetError
from sanet.inference.backgrounds import Background
from sanet.inference.prediction import Prediction
from sanet.inference.preview import draw_overlay
from sanet.io import encoding
from sanet.io.images import fit_size, make_thumbnail, resize_by_area
from sanet.io.marks import MARK
from sanet.io.metadata import Metadata
from sanet.io.picture import Box, Pixels, Raster, from_unit, to_uint8

Layer = Literal["image", "slice", "depth", "mask", "cutout"]


class Encoded(NamedTuple):
    content: bytes
    media_type: str


class Pictures:
    def __init__(self, prediction: Prediction) -> None:
        self.prediction, self.capture = prediction, prediction.capture
        # Panning asks for one part after another of the same full-size picture.
        self._full_slice = lru_cache(1)(_make_slice_reader(prediction))
        self._full_cutout: Callable[..., Pixels] = lru_cache(1)(prediction.cutout)

    def draw(
        self, layer: Layer, box: Box | None, side: int, index: int, background: Background | None
    ) -> Encoded:
        """Without a `box` it is the whole frame, from a small copy. No side is over `side`."""
        shown = self.prediction if box else self.prediction.small_copy
        part = self._make_cutter(
            box or (0, 0, *self.capture.size), side if box else max(shown.image.shape)
        )
        count = len(self.capture.stack)
        if layer in ("slice", "depth") and not index < count:
            raise SanetError(f"{self.capture.name}: has no slice {index}", "choose another")
        match layer:
            case "image":
                pixels = part(shown.image)
            case "slice" if box:
                pixels = part(self._full_slice(index))
            case "slice":
                pixels = part(self.capture.show_slice(index).read(max(shown.image.shape)))
            case "depth":
                assert self.capture.depth is not None
                levels = from_unit(part(self.capture.depth) / max(count - 1, 1))
                return encode_picture(
                    cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1], Metadata()
                )
            case "mask":
                pixels = draw_overlay(to_uint8(part(shown.image)), from_unit(part(shown.saliency)))
            case "cutout":
                whole = self._full_cutout(background) if box else shown.cutout(background)
                pixels = part(whole)
                if background is None:  # counts may not fill their range
                    pixels = np.dstack([self._lift_to_range(pixels[..., :3], box), pixels[..., 3]])
        return encode_picture(pixels, self.capture.metadata)

    def _lift_to_range(self, colour: Pixels, box: Box | None) -> Pixels:
        return Raster(colour).show(self.capture.gain if box else 1)

    def _make_cutter(self, box: Box, side: int) -> Callable[[Pixels], Pixels]:
        """Takes `box` from a picture of the frame at any size."""
        width, height = self.capture.size
        left, top, right, bottom = box
        if not (0 <= left < right <= width and 0 <= top < bottom <= height):
            raise SanetError(f"{self.capture.name}: has no part {box}", "reload the page")
        size = fit_size((right - left, bottom - top), side)

        def part(values: Pixels) -> Pixels:
            x, y = values.shape[1] / width, values.shape[0] / height
            rows = slice(int(top * y), max(round(bottom * y), int(top * y) + 1))
            columns = slice(int(left * x), max(round(right * x), int(left * x) + 1))
            return resize_by_area(values[rows, columns], size)

        return part


def draw_first_look(scene: Scene, side: int) -> Encoded:
    """One of the scene's own pictures, which needs no aligning or fusing."""
    picture = scene.image or scene.middle
    return encode_picture(make_thumbnail(picture, fit_size(picture.size, side)), picture.metadata)


def encode_picture(pixels: Pixels, source: Metadata) -> Encoded:
    pixels, metadata = to_uint8(pixels), Metadata(source.profile)
    if pixels.shape[2] == 4:
        raster = Raster(pixels[..., :3], pixels[..., 3])
        return Encoded(encoding.encode_png(raster, metadata, f"{MARK} preview"), "image/png")
    return Encoded(encoding.encode_jpeg(Raster(pixels), metadata, f"{MARK} preview"), "image/jpeg")


def _make_slice_reader(prediction: Prediction) -> Callable[[int], Pixels]:
    """It holds no `Pictures`, which can then be freed at once."""
    return lambda index: prediction.capture.show_slice(index).read()
