"""Files to time the product on, made from its sample as they are first asked for."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from sanet.capture.sample import render_sample
from sanet.io.picture import Pixels, Size


@dataclass(frozen=True)
class Inputs:
    folder: Path
    shrink: int = 1
    """Divides every side."""

    def scene(self) -> Path:
        """Stored as an LFSD scene is: a PNG and 9 JPEG slices of 1080 x 1080."""
        if not (folder := self.folder / "scene").exists():
            image, slices = _sample()
            _write(folder / "all_in_focus.png", self._sized(image, (1080, 1080)))
            for index, pixels in enumerate(slices[:9]):
                _write(folder / f"stack/{index}.jpg", self._sized(pixels, (1080, 1080)))
        return folder

    def copies(self, scene: Path, count: int) -> list[Path]:
        copies = [self.folder / f"copies/{number}{scene.suffix}" for number in range(count)]
        for copy in copies:
            copy.parent.mkdir(exist_ok=True)
            if not copy.exists():
                (shutil.copytree if scene.is_dir() else shutil.copy)(scene, copy)
        return copies

    def sweep(self, megapixels: float, slices: int) -> Path:
        """JPEG slices with grain, hand shake and focus breathing, and no all-in-focus image."""
        if not (folder := self.folder / f"sweep-{megapixels}-{slices}").exists():
            height, random = round((megapixels * 1e6 / 1.5) ** 0.5), np.random.default_rng(0)
            for index in range(slices):
                sharp = _sample()[1][10 * index // slices]
                motion = cv2.getRotationMatrix2D(
                    (0, 0), random.normal(0, 0.1), 1.02 + 0.02 * index / slices
                )
                pixels = cv2.warpAffine(sharp, motion, sharp.shape[1::-1], None, 2, 1)
                pixels = self._sized(pixels, (height * 3 // 2, height))
                grain = random.integers(6, size=pixels.shape, dtype=np.uint8)
                _write(folder / f"{index}.jpg", cv2.add(pixels, grain))
        return folder

    def views(self, megapixels: float) -> Path:
        """7 x 7 views of two flat layers."""
        if not (folder := self.folder / f"views-{megapixels}").exists():
            side = round((megapixels * 1e6) ** 0.5)
            image = self._sized(_sample()[0], (side, side))
            for row, column in np.ndindex(7, 7):
                view, near = (np.roll(image, (way * row, way * column), (0, 1)) for way in (1, -1))
                view[len(view) // 2 :] = near[len(view) // 2 :]
                _write(folder / f"view_{row}_{column}.jpg", view)
        return folder

    def dataset(self, scenes: int) -> Path:
        """Photographs of 600 x 400 with masks, and in `maps/` a method's maps of them."""
        if not (folder := self.folder / f"data-{scenes}").exists():
            random, image = np.random.default_rng(0), self._sized(_sample()[0], (600, 400))
            for number in range(scenes):
                field = self._sized(random.random((4, 6)), (600, 400))
                _write(folder / f"set/images/{number}.jpg", np.roll(image, number, axis=1))
                _write(folder / f"set/masks/{number}.png", (field > 0.65) * np.uint8(255))
                _write(folder / f"maps/{number}.png", np.uint8(255 / (1 + np.exp(30 - 50 * field))))
        return folder

    def photograph(self, size: Size) -> Path:
        """A JPEG file with grain."""
        if not (path := self.folder / f"photograph-{size[0]}.jpg").exists():
            pixels = self._sized(_sample()[0], size)
            grain = np.random.default_rng(0).integers(6, size=pixels.shape, dtype=np.uint8)
            _write(path, cv2.add(pixels, grain))
        return path

    def photographs(self, count: int) -> Path:
        """JPEG files of 600 x 400, all different."""
        if not (folder := self.folder / f"photographs-{count}").exists():
            image = self._sized(_sample()[0], (600, 400))
            for number in range(count):
                _write(folder / f"{number}.jpg", np.roll(image, divmod(number, 600), (0, 1)))
        return folder

    def methods(self, count: int, scenes: int) -> Path:
        """For `dataset(scenes)`, as METHOD/DATASET/."""
        if not (folder := self.folder / f"methods-{count}").exists():
            for number in range(count):
                shutil.copytree(self.dataset(scenes) / "maps", folder / f"method {number}/set")
        return folder

    def _sized(self, pixels: Pixels, size: Size) -> Pixels:
        sides = [max(48, side // self.shrink) for side in size]
        return cv2.resize(pixels, sides, interpolation=cv2.INTER_CUBIC)


@cache
def _sample() -> tuple[Pixels, list[Pixels]]:
    scene = render_sample(10)
    return (scene.image or scene.middle).read(), [picture.read() for picture in scene.stack]


def _write(path: Path, pixels: Pixels) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, pixels[..., ::-1] if pixels.ndim == 3 else pixels)
