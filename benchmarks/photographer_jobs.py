"""Masks, sharp images, cut-outs and the viewer."""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.bench import Bench, Row, Rows
from benchmarks.measuring import Reading, command, gauged, python

SWEEPS = (2.4, 10), (24, 10), (2.4, 100)
"""Megapixels and slices: the usual, and ten times either."""
_SHINESTACKER = """
import sys
from pathlib import Path
from shinestacker import AlignFrames, CombinedActions, FocusStack, PyramidStack, StackJob
job = StackJob("job", sys.argv[1], input_path=sys.argv[2])
job.add_action(CombinedActions("aligned", [AlignFrames()]))
job.add_action(FocusStack("fused", PyramidStack()))
job.run()
assert any(Path(sys.argv[1], "fused").iterdir())
"""
_WITHOUT_NETWORK = """
import sys, numpy
from sanet.cli.main import main
from sanet.models.graph import OnnxEngine
OnnxEngine.__call__ = lambda self, image, stack: numpy.full((8, 8), 9, numpy.float32)
main(sys.argv[1:])
"""


def masks(bench: Bench) -> Rows:
    for model, count in bench.sizes(("default", 30), ("large", 15)):
        yield from cold_and_batch(bench, f"Mask, `{model}`", model, count)
        setup = f"model = sanet.load({model!r})"
        reading = python(setup, f"model.predict({str(bench.scene)!r}).mask()", bench.times(5))
        yield Row(f"Mask, `{model}`", "One scene, model loaded", "Python", reading)
    for count in () if bench.smoke else (10, 100):
        data, output = bench.inputs.dataset(count) / "set", bench.output(f"masks-{count}")
        arguments = "predict", "--data", data, "-o", output
        yield bench.command("Mask, `default`", f"{count} photographs", *arguments)
    yield Row("`--help`", "", "Command", command("--help", runs=bench.times(5)))


def cold_and_batch(bench: Bench, job: str, model: str | Path, more: int) -> Rows:
    """A batch's scene takes what `more` scenes add to a command, divided among them."""
    more = bench.times(more)

    def measured(source: Path | None) -> tuple[Reading, Reading]:
        output = bench.output(f"{Path(model).name}-{bool(source)}")
        cold, batch = (
            command("predict", *scenes, "--model", model, "-o", output, runs=runs, source=source)
            for scenes, runs in (
                ([bench.scene], bench.times(3)),
                (bench.inputs.copies(bench.scene, 1 + more), 1),
            )
        )
        return cold, batch._replace(seconds=(batch.seconds - cold.seconds) / more)

    earlier = measured(bench.earlier) if bench.earlier and model == "default" else ()
    for index, reading in enumerate(measured(None)):
        rivals = {"Earlier": earlier[index].seconds} if earlier else {}
        yield Row(
            job, ("One scene, cold", "Each scene of a batch")[index], "Command", reading, rivals
        )


def cutouts(bench: Bench) -> Rows:
    """A batch's photograph takes what twenty more add to a command, divided among them."""
    photograph, more = bench.inputs.photograph((1280, 960)), bench.times(20)
    copies = bench.inputs.copies(photograph, 1 + more)

    def measure_each(source: Path | None) -> Reading:
        options = "--cutout", "-o", bench.output(f"cutouts-{bool(source)}")
        cold = command("predict", photograph, *options, runs=bench.times(3), source=source)
        batch = command("predict", *copies, *options, source=source)
        return batch._replace(seconds=(batch.seconds - cold.seconds) / more)

    rivals = {"Earlier": measure_each(bench.earlier).seconds} if bench.earlier else {}
    yield Row("Cut-out", "Each photograph of 1280 x 960", "Command", measure_each(None), rivals)
    if bench.smoke:
        return
    setup = f"model = sanet.load()\npath = {str(photograph)!r}"
    reading = python(setup, "model.predict(path).cutout()", 5)
    yield Row("Cut-out", "1280 x 960, model loaded", "Python", reading)
    large, output = bench.inputs.photograph((6000, 4000)), bench.output("cutout-24")
    yield bench.command(
        "Cut-out", "One photograph of 24 MP", "predict", large, "--cutout", "-o", output
    )


def resuming(bench: Bench) -> Rows:
    """The batch is first finished, untimed, with a constant map in place of the network's."""
    for count in bench.sizes(10, 10_000):
        photographs = bench.inputs.photographs(count)
        arguments = "predict", "--data", photographs, "-o", photographs
        gauged(sys.executable, "-c", _WITHOUT_NETWORK, *arguments)
        masks = {path: path.stat().st_mtime_ns for path in photographs.glob("*.png")}
        reading = command(*arguments, "--skip-existing", runs=bench.times(3))
        assert len(masks) == count
        assert all(path.stat().st_mtime_ns == time for path, time in masks.items())
        input = f"{count:,} photographs, beside their masks"
        yield Row("Resume a finished batch", input, "Command", reading)


def fusion(bench: Bench) -> Rows:
    for megapixels, slices in bench.sizes(*SWEEPS):
        sweep, input = bench.inputs.sweep(megapixels, slices), f"{slices} x {megapixels} MP"
        reading = command("fuse", sweep, "-o", bench.output("sharp.png"))
        rivals = _other_fusions(bench, sweep) if slices == 10 else {}
        yield Row("Align and fuse", input, "Command", reading, rivals)
        if slices == 10:
            reading = python("sanet.open_capture", f"sanet.open_capture({str(sweep)!r}).image")
            yield Row("Align and fuse", input, "Python", reading)
        arguments = "predict", sweep, "--cutout", "--autofocus", "-o", bench.output("mask.png")
        yield bench.command("The same to mask, cut-out, depth and sharp slice", input, *arguments)


def _other_fusions(bench: Bench, sweep: Path) -> dict[str, float]:
    rivals: dict[str, Callable[[], Reading]] = {}
    if bench.earlier:
        output = bench.output("earlier.png")
        rivals["Earlier"] = lambda: command("fuse", sweep, "-o", output, source=bench.earlier)
    if bench.shinestacker:
        folder = bench.output(f"shinestacker-{sweep.name}")
        shutil.copytree(sweep, folder / "slices")
        program = bench.shinestacker, "-c", _SHINESTACKER, folder, "slices"
        rivals["shinestacker"] = lambda: gauged(*program)[0]
    if shutil.which("enfuse"):
        focus = "--exposure-weight=0", "--saturation-weight=0", "--contrast-weight=1", "--hard-mask"
        files = "-o", bench.output("enfuse.tif"), *sorted(sweep.iterdir())
        rivals["enfuse, without aligning"] = lambda: gauged("enfuse", *focus, *files)[0]
    return {name: run().seconds for name, run in rivals.items()}


def clicks(bench: Bench) -> Rows:
    setup = (
        f"session = sanet.load().encode(sanet.open_capture({str(bench.scene)!r}))\n"
        "places = ([[side * n / 10 for side in session.capture.size]] for n in range(3, 9))\n"
    )
    click = "session.predict(next(places)).saliency"
    if not bench.smoke:
        yield Row("First click", "One scene", "Python", python(setup, click))
    yield Row("Further click", "One scene", "Python", python(setup + click, click, bench.times(5)))


def viewer(bench: Bench) -> Rows:
    for megapixels, slices in bench.sizes(*SWEEPS[:2]):
        sweep, workspace = bench.inputs.sweep(megapixels, slices), bench.output("workspace")
        reading, lines = gauged(sys.executable, "-m", "benchmarks.viewing", sweep, workspace)
        for job, seconds in json.loads(lines[-1]).items():
            yield Row(
                job, f"{slices} x {megapixels} MP", "Viewer", reading._replace(seconds=seconds)
            )


def refocusing(bench: Bench) -> Rows:
    for megapixels in bench.sizes(0.2, 2):
        views, input = bench.inputs.views(megapixels), f"49 views x {megapixels} MP"
        arguments = "refocus", views, "--grid", "7x7", "-o", bench.output(views.name)
        yield bench.command("Refocus", input, *arguments)
