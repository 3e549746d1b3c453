"""Where each scene's files go, and what is written there."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from sanet.capture.capture import Capture
from sanet.errors import SanetError
from sanet.inference.backgrounds import Background
from sanet.inference.prediction import Prediction
from sanet.io.decoding import IMAGE_SUFFIXES, TIFF
from sanet.io.images import resized
from sanet.io.metadata import Metadata
from sanet.io.picture import Raster, evenly, from_unit, to_uint8
from sanet.io.writing import (
    LOSSLESS,
    WRITABLE,
    is_our_image,
    require_channels_fit,
    require_suffix,
    write_image,
)
from sanet.optics.cutouts import MARGIN
from sanet.progress import log, tracked

KEPT_SLICES = 12
"""As many as a network sees."""


class Outputs(Protocol):
    def paths(self, name: str, sources: Iterable[Path]) -> dict[str, Path]:
        """A scene's files by their kinds. The first is written last, and so shows it finished."""

    def require_fitting(self, scenes: int) -> None: ...


@dataclass(frozen=True)
class MaskOutputs:
    """`target` is a folder, or the mask's own file if there is one scene."""

    target: Path
    cutout: bool = False
    preview: bool = False
    autofocus: bool = False
    keep_gps: bool = False
    background: Background | None = None
    crop: bool = False
    margin: float = MARGIN
    jpeg: bool = False
    """These four describe the cut-out."""

    def paths(self, name: str, sources: Iterable[Path] = ()) -> dict[str, Path]:
        mask = self.target if is_file(self.target) else self.target / f"{name}.png"
        extras = [kind for kind in ("cutout", "preview", "autofocus") if getattr(self, kind)]
        paths = {kind: mask.with_stem(f"{mask.stem}.{kind}") for kind in extras}
        if self.cutout and self.jpeg:
            paths["cutout"] = paths["cutout"].with_suffix(".jpg")
        return {"mask": mask} | paths

    def require_fitting(self, scenes: int) -> None:
        _require_target(self.target, scenes, WRITABLE)
        lossy = self.cutout and self.paths("scene")["cutout"].suffix.lower() not in LOSSLESS
        if lossy and self.background is None:
            raise SanetError(
                f"{self.target}: JPEG has no alpha for a cut-out; use .png or .tif; "
                "or give it a --background"
            )

    def write(self, prediction: Prediction) -> dict[str, Path]:
        """Returns the files that were written."""
        capture, paths = prediction.capture, self.paths(prediction.capture.name)
        if self.cutout:
            cutout = prediction.cutout(self.background, self.crop, self.margin)
            raster = Raster(cutout[..., :3], cutout[..., 3] if self.background is None else None)
            write_image(paths["cutout"], raster, "cutout", _kept(capture.metadata, self.keep_gps))
        if self.preview:
            write_image(paths["preview"], prediction.preview(), "preview")
        if self.autofocus and prediction.best_slice is None:
            log.info("%s: autofocus needs a stack and a subject", capture.name)
            del paths["autofocus"]
        elif self.autofocus:
            index = prediction.best_slice or 0
            raster, metadata = capture.aligned(index), capture.stack[index].metadata
            raster = (
                raster if raster.values.shape[2] == 1 else Raster(raster.colour(), raster.alpha)
            )
            write_image(paths["autofocus"], raster, "autofocus", _kept(metadata, self.keep_gps))
        write_image(paths["mask"], prediction.mask(), "mask")
        return paths


@dataclass(frozen=True)
class FusionOutputs:
    """Each target is a folder, or a file if there is one scene. `aligned` is always a folder."""

    target: Path
    depth: Path | None = None
    slice_map: Path | None = None
    aligned: Path | None = None
    crop: bool = False
    keep_gps: bool = False

    def paths(self, name: str, sources: Iterable[Path]) -> dict[str, Path]:
        # TIFF stays TIFF, which alone holds a microscope's channels and scale.
        suffix = ".tif" if any(path.suffix.lower() in TIFF for path in sources) else ".png"
        paths = {"fusion": self.target if is_file(self.target) else self.target / f"{name}{suffix}"}
        for kind, target in (("depth", self.depth), ("slice-map", self.slice_map)):
            if target:
                shared = target.resolve() in {path.parent.resolve() for path in paths.values()}
                paths[kind] = (
                    target if is_file(target) else target / f"{name}{f'.{kind}' * shared}.png"
                )
        if self.aligned:
            folder = self.aligned if is_file(self.target) else self.aligned / name
            paths["aligned"] = folder / f"000{suffix}"
            paths |= {f"aligned {p.name}": p for p in _images_in(folder) if p != paths["aligned"]}
        return paths

    def require_fitting(self, scenes: int) -> None:
        for target, suffixes in (
            (self.target, WRITABLE),
            (self.depth, LOSSLESS),
            (self.slice_map, LOSSLESS),
        ):
            if target:
                _require_target(target, scenes, suffixes)
        if self.aligned and (self.aligned.is_file() or is_file(self.aligned)):
            raise SanetError(f"{self.aligned}: is a file; name a folder for the aligned slices")

    def write(self, capture: Capture, sources: Iterable[Path]) -> dict[str, Path]:
        """Returns the files that were written."""
        paths = {
            kind: p for kind, p in self.paths(capture.name, sources).items() if " " not in kind
        }
        require_channels_fit(paths["fusion"], capture.channels)
        box = capture.common_box if self.crop else (0, 0, *capture.size)
        last = len(capture.stack) - 1
        if self.depth:
            assert capture.depth is not None
            in_slices = paths["depth"].suffix.lower() in TIFF
            depth = (
                capture.depth if in_slices else from_unit(capture.depth / max(last, 1), np.uint16)
            )
            write_image(paths["depth"], Raster(depth[..., None]).crop(box), "depth")
        if self.slice_map:
            indices = capture.sharpest.astype(np.min_scalar_type(last))
            write_image(paths["slice-map"], Raster(indices[..., None]).crop(box), "slice-map")
        if self.aligned:
            first = paths["aligned"]
            for earlier in filter(is_our_image, _images_in(first.parent)):
                earlier.unlink()  # a longer stack's would join this one
            for index in tracked(capture.usable, "Writing slices", len(capture.usable)):
                metadata = _kept(capture.stack[index].metadata, self.keep_gps)
                write_image(
                    first.with_stem(f"{index:03}"),
                    capture.aligned(index).crop(box),
                    "slice",
                    metadata,
                )
        write_image(
            paths["fusion"],
            capture.raster.crop(box),
            "fusion",
            _kept(capture.metadata, self.keep_gps),
        )
        return paths


@dataclass(frozen=True)
class DatasetOutputs:
    """Scenes and their masks, at the overview's size, in a layout that training reads."""

    root: Path

    def paths(self, name: str, sources: Iterable[Path] = ()) -> dict[str, Path]:
        paths = {kind: self.root / f"{kind}s" / f"{name}.png" for kind in ("mask", "image")}
        return paths | {f"slice {p.name}": p for p in _images_in(self.root / "stacks" / name)}

    def require_fitting(self, scenes: int) -> None:
        if self.root.is_file():
            raise SanetError(f"{self.root}: is a file; name a folder for the data set")

    def write(self, prediction: Prediction) -> dict[str, Path]:
        capture, small = prediction.capture, prediction.overview
        paths, stack = self.paths(capture.name), capture.shown_stack
        size, folder = small.saliency.shape[::-1], self.root / "stacks" / capture.name
        for earlier in filter(is_our_image, _images_in(folder)):
            earlier.unlink()
        for number, index in enumerate(evenly(len(stack), min(len(stack), KEPT_SLICES))):
            pixels = resized(stack[index].read(max(size)), size)
            write_image(folder / f"{number:03}.png", pixels, "slice")
        write_image(paths["image"], to_uint8(small.image), "image")
        write_image(paths["mask"], (small.saliency > 0.5) * np.uint8(255), "mask")
        return {kind: paths[kind] for kind in ("mask", "image")}


def is_file(target: Path) -> bool:
    return target.suffix.lower() in IMAGE_SUFFIXES and not target.is_dir()


def _require_target(target: Path, scenes: int, suffixes: Iterable[str]) -> None:
    if is_file(target):
        if scenes > 1:
            raise SanetError(f"{target}: is one file, for {scenes} scenes; name a folder")
        require_suffix(target, suffixes)
    elif target.is_file():
        raise SanetError(f"{target}: is a file; name a folder, or a .png for one scene")


def _images_in(folder: Path) -> list[Path]:
    """Those that are named as aligned slices are."""
    return sorted(folder.glob("[0-9][0-9][0-9].[pt][ni][gf]"))


def _kept(metadata: Metadata, gps: bool) -> Metadata:
    return metadata if gps else metadata.without_gps()
