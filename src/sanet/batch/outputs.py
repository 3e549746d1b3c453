"""Which files each scene gives, and what is written in them."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from sanet.batch.jobs import Job
from sanet.batch.planning import Plan, SceneOutputs
from sanet.batch.targets import Target
from sanet.capture.capture import FusedCapture
from sanet.defaults import MARGIN, SLICES
from sanet.errors import Remedy, SanetError
from sanet.inference.backgrounds import Background, open_background
from sanet.inference.prediction import Prediction
from sanet.io.encoding import LOSSLESS, WRITABLE, require_channels_fit
from sanet.io.formats import TIFF
from sanet.io.images import resize
from sanet.io.metadata import Metadata
from sanet.io.picture import Picture, Raster, from_unit, thin_indices, to_rgb, to_uint8
from sanet.models import matting
from sanet.progress import log, track
from sanet.results.outputs import Output, Slices
from sanet.results.records import Kind
from sanet.results.sources import Source, digest_file


@dataclass(frozen=True)
class Cutout:
    """How the cut-out is finished."""

    background: Background | None = None
    crop: bool = False
    margin: float = MARGIN
    jpeg: bool = False


@dataclass(frozen=True)
class MaskOutputs:
    """A mask, and any other files that follow from a prediction."""

    target: Target
    settings: Mapping[str, Any]
    """What chooses the subject: the model, and any clicks."""
    cutout: Cutout | None = None
    preview: bool = False
    autofocus: bool = False
    keep_gps: bool = False

    def name(self, jobs: Sequence[Job]) -> list[SceneOutputs]:
        self.target.require_fitting(len(jobs), WRITABLE)
        suffix = self.target.path.suffix if self.target.is_file else ".png"
        extras = self._list_extras(suffix)
        sources = [Source(job.name, job.inputs) for job in jobs]
        masks = self.target.name_results("mask", sources, [suffix] * len(jobs))
        named: list[SceneOutputs] = []
        for job, source, mask in zip(jobs, sources, masks, strict=True):
            settings = {**self.settings, **job.reading.settings()}
            output = partial(Output, source=source, named=self.target.is_file)
            files: dict[Kind, Output] = {"mask": output(mask, "mask", settings=settings)}
            stem = mask.stem if self.target.is_file else job.name
            for kind, (ending, own_settings) in extras.items():
                path = mask.with_name(f"{stem}.{kind}{ending}")
                files[kind] = output(path, kind, settings=settings | own_settings)
            named.append(files)
        return named

    def write(self, prediction: Prediction, plan: Plan) -> None:
        capture = prediction.capture
        with plan.claim() as files:
            if output := plan.due.get("mask"):
                files.write_image(output, prediction.mask())
            if self.cutout and (output := plan.due.get("cutout")):
                how = self.cutout
                cutout = prediction.cutout(how.background, how.crop, how.margin)
                alpha = cutout[..., 3] if how.background is None else None
                metadata = _filter_gps(capture.metadata, self.keep_gps)
                files.write_image(output, Raster(cutout[..., :3], alpha), metadata)
            if output := plan.due.get("preview"):
                files.write_image(output, prediction.preview())
            if output := plan.due.get("autofocus"):
                if (index := prediction.best_slice) is None:
                    log.info("%s: autofocus needs a stack and a subject", capture.name)
                else:
                    metadata = _filter_gps(capture.stack[index].metadata, self.keep_gps)
                    files.write_image(
                        output, _to_grey_or_colour(capture.align_slice(index)), metadata
                    )

    def _list_extras(self, suffix: str) -> dict[Kind, tuple[str, dict[str, Any]]]:
        """The files beside the mask: each one's suffix, and the settings that only it has."""
        extras: dict[Kind, tuple[str, dict[str, Any]]] = {}
        if how := self.cutout:
            ending = ".jpg" if how.jpeg else suffix
            if ending.lower() not in LOSSLESS and how.background is None:
                raise SanetError(
                    f"{self.target.path}: JPEG has no alpha for a cut-out",
                    "use .png or .tif",
                    Remedy("give it a", "--background"),
                )
            framing = {"margin": float(how.margin) if how.crop else None}
            behind = {"background": how.background and _digest_background(how.background)}
            settings = {"keep_gps": self.keep_gps, "matte": digest_file(matting.GRAPH)}
            extras["cutout"] = ending, settings | framing | behind
        if self.preview:
            extras["preview"] = suffix, {}
        if self.autofocus:
            extras["autofocus"] = suffix, {"keep_gps": self.keep_gps}
        return extras


@dataclass(frozen=True)
class FusionOutputs:
    """A fusion, and any other files that follow from the slices alone."""

    target: Target
    depth: Target | None = None
    slice_map: Target | None = None
    aligned: Target | None = None
    crop: bool = False
    keep_gps: bool = False
    reference: int | None = None

    @property
    def folders(self) -> list[Path]:
        targets = self.target, self.depth, self.slice_map, self.aligned
        return [target.folder for target in targets if target]

    def name(self, jobs: Sequence[Job]) -> list[SceneOutputs]:
        self.target.require_fitting(len(jobs), WRITABLE)
        sources = [Source(job.name, job.inputs) for job in jobs]
        suffixes = [_choose_fusion_suffix(job) for job in jobs]
        paths = {"fusion": self.target.name_results("fusion", sources, suffixes)}
        targets: dict[Kind, Target] = {"fusion": self.target}
        folders = [self.target.folder.resolve()]
        for kind, target in self._list_maps().items():
            target.require_fitting(len(jobs), LOSSLESS)
            shares_folder = target.folder.resolve() in folders
            paths[kind] = target.name_results(kind, sources, [".png"] * len(jobs), shares_folder)
            targets[kind] = target
            folders.append(target.folder.resolve())
        named: list[SceneOutputs] = []
        for number, (job, source) in enumerate(zip(jobs, sources, strict=True)):
            settings = job.reading.settings()
            settings |= {"crop": self.crop, "reference": self.reference, "keep_gps": self.keep_gps}
            files = {
                kind: Output(paths[kind][number], kind, source, settings, target.is_file)
                for kind, target in targets.items()
            }
            if self.aligned:
                self.aligned.require_folder()
                folder = self.aligned.path if self.target.is_file else self.aligned.path / job.name
                first, count = folder / f"000{suffixes[number]}", cache(partial(_count_slices, job))
                files["slice"] = Slices(first, "slice", source, settings, count=count)
            named.append(files)
        return named

    def write(self, capture: FusedCapture, plan: Plan) -> None:
        require_channels_fit(plan.outputs["fusion"].path, capture.channels)
        box = capture.common_box if self.crop else (0, 0, *capture.size)
        last = len(capture.stack) - 1
        with plan.claim() as files:
            if output := plan.due.get("fusion"):
                metadata = _filter_gps(capture.metadata, self.keep_gps)
                raster = Raster(np.atleast_3d(capture.image), capture.alpha)
                files.write_image(output, raster.crop(box), metadata)
            if output := plan.due.get("depth"):
                depth = capture.depth
                assert depth is not None
                if output.path.suffix.lower() not in TIFF:  # which alone holds floats, in slices
                    depth = from_unit(depth / max(last, 1), np.uint16)
                files.write_image(output, Raster(depth[..., None]).crop(box))
            if output := plan.due.get("slice-map"):
                indices = capture.sharpest.astype(np.min_scalar_type(last))
                files.write_image(output, Raster(indices[..., None]).crop(box))
            if isinstance(slices := plan.due.get("slice"), Slices):
                for index in track(capture.usable, "Writing slices", len(capture.usable)):
                    metadata = _filter_gps(capture.stack[index].metadata, self.keep_gps)
                    raster = capture.align_slice(index).crop(box)
                    files.write_image(slices, raster, metadata, slices.path_of(index))

    def _list_maps(self) -> dict[Kind, Target]:
        maps: dict[Kind, Target | None] = {"depth": self.depth, "slice-map": self.slice_map}
        return {kind: target for kind, target in maps.items() if target}


@dataclass(frozen=True)
class DatasetOutputs:
    """Scenes and their masks, at 1024 pixels at most, in a layout that training reads."""

    root: Path
    settings: Mapping[str, Any]
    """What chooses the subject."""

    def name(self, jobs: Sequence[Job]) -> list[SceneOutputs]:
        Target(self.root).require_folder()
        named: list[SceneOutputs] = []
        for job in jobs:
            source, file = Source(job.name, job.inputs), f"{job.name}.png"
            settings = {**self.settings, **job.reading.settings()}
            first = self.root / "stacks" / job.name / "000.png"
            named.append(
                {
                    "slice": Slices(first, "slice", source, settings, count=lambda: SLICES),
                    "label": Output(self.root / "masks" / file, "label", source, settings),
                    "image": Output(self.root / "images" / file, "image", source, settings),
                }
            )
        return named

    def write(self, prediction: Prediction, plan: Plan) -> None:
        small, stack = prediction.small_copy, prediction.capture.shown_stack
        size, slices = small.saliency.shape[::-1], plan.due["slice"]
        assert isinstance(slices, Slices)
        with plan.claim() as files:
            for number, index in enumerate(thin_indices(len(stack), SLICES)):
                pixels = resize(stack[index].read(max(size)), size)
                files.write_image(slices, pixels, path=slices.path_of(number))
            files.write_image(plan.due["label"], (small.saliency > 0.5) * np.uint8(255))
            files.write_image(plan.due["image"], to_uint8(small.image))


def _choose_fusion_suffix(job: Job) -> str:
    """TIFF stays TIFF, which alone holds a microscope's channels and scale."""
    return ".tif" if any(path.suffix.lower() in TIFF for path in job.files) else ".png"


def _count_slices(job: Job) -> int:
    with suppress(SanetError, OSError):  # it is reported in its turn
        scene = job.open()
        return SLICES if scene.views else len(scene.stack)
    return 0


def _digest_background(background: Background) -> str:
    """The same for one colour however it is written, and for one picture wherever it lies."""
    behind = open_background(background)
    if not isinstance(behind, Picture):
        return behind
    digest = hashlib.sha256(np.ascontiguousarray(behind.read()).data)
    digest.update(repr((behind.size, behind.metadata.profile)).encode())
    return digest.hexdigest()


def _to_grey_or_colour(raster: Raster) -> Raster:
    return raster if raster.values.shape[2] == 1 else Raster(to_rgb(raster.values), raster.alpha)


def _filter_gps(metadata: Metadata, gps: bool) -> Metadata:
    return metadata if gps else metadata.drop_gps()
