"""Turn a data set of photographs into one of simulated focal stacks."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from sanet.capture.capture import Capture
from sanet.datasets import Dataset, Entry
from sanet.datasets.discovery import SIMULATION_RECORD
from sanet.datasets.pairing import by_scene
from sanet.errors import SanetError, listing
from sanet.io.images import resized
from sanet.io.masks import read_depth, read_soft_mask
from sanet.io.picture import Picture, to_unit
from sanet.io.writing import require_outside, write_bytes, write_image, write_text
from sanet.optics.lens import Surface, disparity_of, layers_of
from sanet.optics.simulate import sweep
from sanet.optics.staging import DECOY_CHANCE, Staging, stage
from sanet.progress import tracked


@dataclass(frozen=True)
class _Settings:
    source: str
    slices: int
    seed: int
    staging: Staging | None
    measured_depth: bool
    format: int = 1


def simulate(
    dataset: Dataset,
    output: str | Path,
    slices: int = 12,
    seed: int = 0,
    staging: Staging | None = None,
    disparity: str | Path | None = None,
    depth: str | Path | None = None,
) -> None:
    """Write `dataset` in the plain layout, with a simulated stack for each scene.

    Depths come from a folder of `disparity` maps (brighter is nearer) or `depth` maps (brighter is
    farther). Without either they are invented around the masks: with the subject staged as
    `staging` says, or in a mix of ways with decoys.
    """
    if [bool(staging), bool(disparity), bool(depth)].count(True) > 1:
        raise SanetError("give only one of --staging, --disparity and --depth")
    output, maps = Path(output), disparity or depth
    measured = by_scene(Path(maps)) if maps else {}
    if not maps:
        dataset.require_masks()
    elif missing := [entry.name for entry in dataset if entry.name not in measured]:
        raise SanetError(f"{maps}: has no map for {listing(missing)}; add them; or use --list")
    require_outside([output], dataset.folders)
    _claim(output, _Settings(dataset.name, slices, seed, staging, bool(maps)))
    for entry in tracked(dataset, "Simulating", len(dataset)):
        random = np.random.default_rng([seed, zlib.crc32(entry.name.encode(errors="replace"))])
        image = Picture.of(Capture(entry.scene()).shown)
        surfaces: list[Surface]
        if entry.name in measured:
            values = read_depth(measured[entry.name])
            surfaces = layers_of(disparity_of(values, image.size, bool(depth)))
        else:
            assert entry.mask
            mask = to_unit(resized(read_soft_mask(entry.mask), image.size))
            surfaces = stage(mask, random, staging, 0 if staging else DECOY_CHANCE)
        for index, pixels in enumerate(sweep(image.read(), surfaces, random, slices)):
            write_image(output / "stacks" / entry.name / f"{index:02}.jpg", pixels, "slice")
        _copy_labelled(entry, output)


def _claim(output: Path, settings: _Settings) -> None:
    record, text = output / SIMULATION_RECORD, json.dumps(asdict(settings), indent=1)
    same = record.exists() and record.read_text(encoding="utf-8") == text
    if not same and output.exists() and any(output.glob("[!.]*")):
        raise SanetError(
            f"{output}: holds other files or another simulation; choose an empty folder"
        )
    write_text(record, text)


def _copy_labelled(entry: Entry, output: Path) -> None:
    """The image comes last, so that an interrupted scene is not part of the data set."""
    for folder, source in (("masks", entry.mask), ("images", entry.image)):
        if source:
            write_bytes(output / folder / source.name, source.read_bytes())
