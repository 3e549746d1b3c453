"""The paper's network, data sets, scores and training."""

from benchmarks.bench import Bench, Row, Rows
from benchmarks.measuring import Reading, command, python
from benchmarks.photographer_jobs import cold_and_batch

_PYSODMETRICS = """
import cv2, pathlib, py_sod_metrics as sod
def score(folder):
    metrics = sod.Smeasure(), sod.MAE(), sod.Fmeasure(), sod.Emeasure()
    for path in pathlib.Path(folder, "maps").iterdir():
        pair = [cv2.imread(each, 0) for each in (path, f"{folder}/set/masks/{path.name}")]
        for metric in metrics:
            metric.step(*pair)
    return [metric.get_results() for metric in metrics]
"""


def paper(bench: Bench) -> Rows:
    model, graph = bench.output("paper.safetensors"), bench.output("paper.onnx")
    setup = (
        f"from benchmarks import steps; forward = steps.forward({_recipe(bench)!r}, {str(model)!r})"
    )
    reading = python(setup, "forward()", bench.times(3))
    yield Row("Paper's network, plain eager", "One forward pass", "torch", reading)
    yield bench.command("Export", "Paper's network", "export", model, "-o", graph)
    for path in bench.sizes(graph, model):
        yield from cold_and_batch(bench, f"Mask, paper's `{path.suffix}`", path, 6)
    arguments = "inspect", bench.scene, "--model", model, "-o", bench.output("stages")
    yield bench.command("Inspect", "Paper's network", *arguments)


def data(bench: Bench) -> Rows:
    for count in bench.sizes(2 if bench.smoke else 10, 100):
        dataset, input = bench.inputs.dataset(count) / "set", f"{count} photographs"
        yield bench.command("Check", input, "check", dataset)
        yield bench.command("Simulate", input, "simulate", dataset, "-o", bench.output(input))
        arguments = "evaluate", "--data", dataset, "-o", bench.output(f"{count}.json")
        yield bench.command("Evaluate `default`", input, *arguments)


def scores(bench: Bench) -> Rows:
    usual = 3 if bench.smoke else 75
    for count in bench.sizes(usual, 750):
        folder, input = bench.inputs.dataset(count), f"{count} maps"
        maps, masks = str(folder / "maps"), str(folder / "set/masks")
        output = bench.output("maps.json")
        yield bench.command(
            "Score", input, "evaluate", "--pred", maps, "--masks", masks, "-o", output
        )
        reading = python("sanet.evaluate_maps", f"sanet.evaluate_maps({maps!r}, {masks!r})")
        theirs = python(_PYSODMETRICS, f"score({str(folder)!r})").seconds
        yield Row("Score", input, "Python", reading, {"PySODMetrics": theirs})
    for count in bench.sizes(2, 20):
        maps, dataset = bench.inputs.methods(count, usual), bench.inputs.dataset(usual) / "set"
        arguments = "compare", maps, "--data", dataset, "-o", bench.output(maps.name)
        yield bench.command("Compare and report", f"{count} methods x {usual} maps", *arguments)


def training(bench: Bench) -> Rows:
    import torch

    import sanet
    from sanet.training.machine import Machine

    def step(device: str, way: str) -> Reading:
        setup = f"from benchmarks import steps; step = steps.step{_recipe(bench), device, way}"
        return python(setup + "; step()", "step()")

    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        rivals = {} if bench.smoke else {"Plain eager": step(device, "plain").seconds}
        for way in sorted(
            {
                "32-true",
                Machine(device).choose_precision(sanet.load_recipe("paper", ["precision=auto"])),
            }
        ):
            input = f"Batch 2, {device}, {way}"
            yield Row("Training step, paper's", input, "Python", step(device, way), rivals)
    if not bench.smoke:
        dataset = bench.inputs.dataset(100) / "set"
        reading = command("train", "tiny", "--data", dataset, "-o", bench.output("run"))
        yield Row("Train `tiny`", "16 photographs", "Command", reading)


def _recipe(bench: Bench) -> str:
    return "tiny" if bench.smoke else "paper"
