"""Speed and memory, each beside its baseline. Run it on an idle machine."""

import argparse
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import py_sod_metrics
import torch

import sanet
from benchmarks.measuring import command_seconds, seconds, seconds_and_peak, yardstick
from sanet.capture.sample import sample_scene
from sanet.inference import batch
from sanet.inference.clicks import Prompt
from sanet.inference.jobs import Reading, scene_jobs
from sanet.inference.outputs import MaskOutputs
from sanet.io import writing
from sanet.io.images import resized
from sanet.models.card import new_card
from sanet.nn import storage
from sanet.nn.layers import with_channels_last
from sanet.training.optimiser import build_optimiser
from sanet.training.recipe import Recipe
from sanet.training.samples import Samples

write_image = partial(writing.write_image, kind="slice")


@dataclass(frozen=True)
class Bench:
    scene: Path
    folder: Path
    y: float

    def in_y(self, time: float) -> str:
        return f"{time / self.y:.2f} Y ({time:.2f} s)"

    def batch_seconds(self, model: sanet.Model, count: int) -> float:
        """A scene's share of a batch, from files to mask files."""
        jobs, outputs = (
            scene_jobs([self.scene] * count, Reading()),
            MaskOutputs(self.folder / "masks"),
        )

        def run() -> None:
            assert all(
                "mask" in result for result in batch.predict(model, jobs, outputs, Prompt(), False)
            )

        return seconds(run) / count


def paper(bench: Bench) -> Iterator[str]:
    architecture, path = sanet.load_recipe("paper").model, bench.folder / "paper.safetensors"
    network = architecture.build(pretrained=True).eval()
    storage.save_network(network, new_card("paper", architecture), path)
    sanet.export(path, path.with_suffix(".onnx"))
    with torch.no_grad():
        inputs = torch.randn(1, 3, 352, 352), torch.randn(1, 3, 12, 352, 352)
        yield f"plain eager forward pass: {bench.in_y(seconds(lambda: network(*inputs)))}"
    for suffix in (".safetensors", ".onnx"):
        time = bench.batch_seconds(sanet.load(path.with_suffix(suffix), "cpu"), 4)
        yield f"{suffix}, files to mask: {bench.in_y(time)} a scene"


def default(bench: Bench) -> Iterator[str]:
    yield f"files to mask: {bench.in_y(bench.batch_seconds(sanet.load(), 20))} a scene"
    cold = command_seconds("predict", bench.scene, "-o", bench.folder / "mask.png")
    yield f"one cold command: {bench.in_y(cold)}"
    yield f"--help: {command_seconds('--help'):.2f} s"


def scoring(bench: Bench) -> Iterator[str]:
    maps, masks = bench.folder / "maps", bench.folder / "truth"
    random = np.random.default_rng(0)
    for number in range(750):
        field = cv2.resize(random.random((4, 6)), (600, 400), interpolation=cv2.INTER_CUBIC)
        write_image(masks / f"{number}.png", (field > 0.65) * np.uint8(255))
        write_image(maps / f"{number}.png", (255 / (1 + np.exp(30 - 50 * field))).astype(np.uint8))

    def with_pysodmetrics() -> list[dict]:
        names = "Smeasure", "MAE", "Fmeasure", "Emeasure"
        metrics = [getattr(py_sod_metrics, name)() for name in names]
        for mask in masks.iterdir():
            pair = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in (maps / mask.name, mask)]
            for metric in metrics:
                metric.step(*pair)
        return [metric.get_results() for metric in metrics]

    ours = seconds(lambda: sanet.evaluate_maps(maps, masks))
    theirs = seconds(with_pysodmetrics, repeats=1, warm_up=False)
    yield f"750 maps: {ours:.1f} s; pysodmetrics {theirs:.1f} s; {theirs / ours:.1f} times as fast"


def training(bench: Bench) -> Iterator[str]:
    """One step of the paper's recipe on each device: batch 2, 352 pixels, no loading."""
    recipe = sanet.load_recipe("paper")
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        plain = _step_seconds(recipe, device, ours=False)
        yield f"{device}, plain eager float32: {plain:.2f} s"
        torch.backends.cudnn.benchmark = True
        native = device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        for precision in ["float32", *["bfloat16"] * bool(native)]:
            time = _step_seconds(recipe, device, ours=True, half=precision == "bfloat16")
            yield f"{device}, sanet {precision}: {time:.2f} s; {plain / time:.2f} times as fast"


def _step_seconds(recipe: Recipe, device: str, ours: bool, half: bool = False) -> float:
    image, stack = torch.randn(2, 3, 352, 352), torch.randn(2, 3, 12, 352, 352)
    inputs, mask = [image.to(device), stack.to(device)], (image[:, :1] > 0).float().to(device)
    module, samples = recipe.model.build(pretrained=True).to(device), Samples(2, recipe, True)
    if ours:
        optimiser = build_optimiser(with_channels_last(module).parameters(), recipe.optimiser, half)
    else:
        optimiser = torch.optim.Adam(module.parameters())

    def step() -> float:
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16, half):
            loss = sanet.nn.saliency_loss(
                samples.outputs(module, inputs) if ours else module(*inputs), mask
            )
        loss.backward()
        torch.nn.utils.clip_grad_value_(module.parameters(), 0.5)
        optimiser.step()
        return loss.item()

    return seconds(step, repeats=2)


def large(bench: Bench) -> Iterator[str]:
    """JPEG stacks without an image, which have to be aligned and fused."""
    short, long, output = (bench.folder / name for name in ("10", "30", "a.png"))
    long.mkdir()
    for index, picture in enumerate(sample_scene(10).stack):
        pixels = np.roll(resized(picture.read(), (6000, 4000)), 5 * index, axis=1)
        write_image(short / f"{index}.jpg", pixels)
        for copy in range(3):
            (long / f"{3 * index + copy}.jpg").hardlink_to(short / f"{index}.jpg")
    for title, *arguments in (
        ("10 slices, fused", "fuse", short),
        ("30 slices, fused", "fuse", long),
        ("10 slices to mask, cut-out and slice", "predict", short, "--cutout", "--autofocus"),
    ):
        time, peak = seconds_and_peak(*arguments, "-o", output)
        yield f"24 megapixels, {title}: {bench.in_y(time)}, {peak:.0f} MiB"


def clicks(bench: Bench) -> Iterator[str]:
    session = sanet.load().encode(sanet.open_capture(bench.scene))
    places = ([np.multiply(session.capture.size, share)] for share in np.linspace(0.3, 0.7, 7))

    def click() -> object:
        return session.predict(next(places)).saliency

    yield f"the first: {bench.in_y(seconds(click, repeats=1, warm_up=False))}"
    yield f"each further one: {bench.in_y(seconds(click, repeats=5))}"


def many(bench: Bench) -> Iterator[str]:
    sample = sample_scene(5)
    for index, picture in enumerate(sample.stack):
        write_image(bench.folder / f"scenes/0/{index}.jpg", resized(picture.read(), (360, 240)))
    for number in range(1, 1000):
        shutil.copytree(bench.folder / "scenes/0", bench.folder / f"scenes/{number}")
    for count in (100, 1000):
        scenes = [bench.folder / f"scenes/{number}" for number in range(count)]
        time, peak = seconds_and_peak("predict", *scenes, "-o", bench.folder / "masks")
        yield f"{count} scenes: {time:.0f} s, {peak:.0f} MiB"


JOBS = {job.__name__: job for job in (paper, default, clicks, scoring, training, large, many)}


def write_scene(folder: Path) -> Path:
    """The sample, stored as an LFSD scene is: a PNG and 9 JPEG slices of 1080 x 1080."""
    sample = sample_scene(9)
    write_image(folder / "all_in_focus.png", resized(sample.image.read(), (1080, 1080)))
    for index, picture in enumerate(sample.stack):
        write_image(folder / f"stack/{index}.jpg", resized(picture.read(), (1080, 1080)))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--scene", type=Path, help="the scene to predict; by default the sample")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    y = yardstick()
    print(f"Y = {y:.2f} s", flush=True)
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            scene = arguments.scene or write_scene(Path(folder) / "scene")
            for line in JOBS[name](Bench(scene, Path(folder), y)):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
