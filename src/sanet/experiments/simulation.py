"""Turn a data set of photographs into one of simulated focal stacks."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from sanet.batch.jobs import Job, Reading, make_dataset_jobs
from sanet.batch.planning import Plan, SceneOutputs, Writing, plan_batch
from sanet.capture.capture import Capture
from sanet.datasets import Dataset, Entry
from sanet.datasets.discovery import SIMULATION_RECORD
from sanet.datasets.pairing import index_maps
from sanet.defaults import SLICES
from sanet.errors import Remedy, SanetError, join_names
from sanet.io.images import resize
from sanet.io.masks import read_depth, read_soft_mask
from sanet.io.picture import Picture, Pixels, to_unit
from sanet.io.writing import require_outside, write_text
from sanet.progress import track
from sanet.results.outputs import Output, Slices
from sanet.results.records import Kind
from sanet.results.sources import Source
from sanet.simulation.camera import simulate_sweep
from sanet.simulation.lens import Surface, cut_layers, to_disparity
from sanet.simulation.staging import DECOY_CHANCE, Staging, stage_scene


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
    slices: int = SLICES,
    seed: int = 0,
    staging: Staging | None = None,
    disparity: str | Path | None = None,
    depth: str | Path | None = None,
    *,
    overwrite: bool = False,
    skip_existing: bool = False,
) -> None:
    """Write a data set in the plain layout, with a simulated focal stack for each scene.

    Parameters
    ----------
    dataset : Dataset
        Photographs, with masks unless depths are given.
    output : str or Path
        The new data set's folder.
    slices : int
        How many each scene gets.
    seed : int
        Another gives other depths and lenses.
    staging : "apart", "grounded" or "flat", optional
        Where the subjects stand. By default the ways are mixed, and some scenes get a decoy.
    disparity, depth : str or Path, optional
        In place of staging: a folder of measured maps, in which brighter is nearer or farther.
    overwrite : bool
        Whether to replace files that their user has changed.
    skip_existing : bool
        Whether to keep those, and all that are done, and do only the rest.

    Raises
    ------
    SanetError
        If a mask or a map is missing, or the folder holds other files.

    Examples
    --------
    >>> sanet.simulate(sanet.open_dataset("shapes/"), "simulated", slices=3)
    >>> sanet.open_dataset("simulated").notes
    ('simulated stacks',)
    """
    if [bool(staging), bool(disparity), bool(depth)].count(True) > 1:
        raise SanetError("give only one of --staging, --disparity and --depth")
    output, maps = Path(output), disparity or depth
    measured = index_maps(Path(maps), "depth") if maps else {}
    if not maps:
        dataset.require_masks()
    elif missing := [entry.name for entry in dataset if entry.name not in measured]:
        raise SanetError(
            f"{maps}: has no map for {join_names(missing)}", "add them", Remedy("use", "--list")
        )
    require_outside([output], dataset.folders)
    settings = _Settings(dataset.name, slices, seed, staging, bool(maps))
    label, text = output / SIMULATION_RECORD, json.dumps(asdict(settings), indent=1)
    same = label.exists() and label.read_text(encoding="utf-8") == text
    if not same and output.exists() and any(output.glob("[!.]*")):
        raise SanetError(
            f"{output}: holds other files or another simulation", "choose an empty folder"
        )
    entries = {entry.name: entry for entry in dataset}
    simulation = _Simulation(output, entries, measured, bool(depth), settings)
    jobs = make_dataset_jobs(dataset, Reading())
    plans = plan_batch(jobs, simulation, Writing(overwrite, skip_existing))
    if not same:
        write_text(label, text)
    for plan in track(plans, "Simulating", len(plans)):
        simulation.write(plan)


@dataclass(frozen=True)
class _Simulation:
    """Each scene's files: its slices, and copies of its image and its mask."""

    root: Path
    entries: Mapping[str, Entry]
    measured: Mapping[str, Path]
    brighter_is_farther: bool
    settings: _Settings

    def name(self, jobs: Sequence[Job]) -> list[SceneOutputs]:
        return [self._name_scene(self.entries[job.name]) for job in jobs]

    def write(self, plan: Plan) -> None:
        entry, scene = self.entries[plan.job.name], plan.open()
        with plan.claim() as files:
            if isinstance(slices := plan.due.get("slice"), Slices):
                image = Picture.of(Capture(scene).shown)
                for index, pixels in enumerate(self._sweep(entry, image)):
                    files.write_image(slices, pixels, path=slices.path_of(index))
            for kind, original in _list_originals(entry).items():
                if kind in plan.due:
                    files.write(plan.due[kind], original.read_bytes())

    def _name_scene(self, entry: Entry) -> SceneOutputs:
        maps = [path for path in (entry.mask, self.measured.get(entry.name)) if path]
        source = Source(entry.name, entry.pictures, maps)
        settings = asdict(self.settings) | {"brighter_is_farther": self.brighter_is_farther}
        first = self.root / "stacks" / entry.name / "00.jpg"
        slices = Slices(first, "slice", source, settings, count=lambda: self.settings.slices)
        outputs: dict[Kind, Output] = {"slice": slices}
        for kind, original in _list_originals(entry).items():
            folder = self.root / ("masks" if kind == "label" else "images")
            outputs[kind] = Output(folder / original.name, kind, source)
        return outputs

    def _sweep(self, entry: Entry, image: Picture) -> Iterable[Pixels]:
        name_seed = zlib.crc32(entry.name.encode(errors="replace"))
        random = np.random.default_rng([self.settings.seed, name_seed])
        staging = self.settings.staging
        surfaces: list[Surface]
        if entry.name in self.measured:
            values = read_depth(self.measured[entry.name])
            surfaces = cut_layers(to_disparity(values, image.size, self.brighter_is_farther))
        else:
            assert entry.mask
            mask = to_unit(resize(read_soft_mask(entry.mask), image.size))
            surfaces = stage_scene(mask, random, staging, 0 if staging else DECOY_CHANCE)
        return simulate_sweep(image.read(), surfaces, random, self.settings.slices)


def _list_originals(entry: Entry) -> dict[Kind, Path]:
    """The files that are copied, by the kinds that they are in the new data set."""
    files: dict[Kind, Path | None] = {"label": entry.mask, "image": entry.image}
    return {kind: path for kind, path in files.items() if path}
