"""Pictures of what a network's stages make of a scene, and of where its co-attention looks."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from sanet.capture.capture import Capture
from sanet.evaluation.figures import encode_figure, name_files
from sanet.inference.prompt import Point, Prompt
from sanet.io.picture import Floats, to_uint8
from sanet.models.preprocess import prepare
from sanet.nn import load_network
from sanet.nn.attention import CoAttention, Pair, SynergisticAttention
from sanet.nn.fusion import ImageAttention, UpsamplingBlock
from sanet.nn.plugin import PluginNetwork
from sanet.results.claims import claim_report
from sanet.results.sources import Source

STAGES = {
    SynergisticAttention: "SA",
    ImageAttention: "Image attention",
    UpsamplingBlock: "PF stage",
}
COLUMNS = 5


class Panel(NamedTuple):
    title: str
    values: Floats


def inspect(
    capture: Capture,
    output: str | Path,
    model: str | Path = "default",
    point: Point | None = None,
    backbones: Path | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Draw what each stage of a network makes of a scene, and where its co-attention looks.

    Parameters
    ----------
    capture : Capture
    output : str or Path
        The folder for stages.* and, if the network has any, co-attention.*.
    model : str or Path
        A shipped model, a .safetensors file or a run.
    point : (x, y), optional
        The pixel whose co-attention is shown; by default the subject's middle.
    backbones : Path, optional
        As for `load`.
    overwrite : bool
        Whether files may be replaced even if they are not our unchanged results.

    Returns
    -------
    list of Path
        The PNG files. A PDF and an SVG lie beside each.

    Raises
    ------
    SanetError
        If the model cannot be opened, the point lies outside the image, or a file is in the way.

    Examples
    --------
    >>> figures = sanet.inspect(sanet.open_capture("sweep/"), "stages", "mine.safetensors")
    >>> [path.name for path in figures]
    ['stages.png']
    """
    if point:
        Prompt.of([point], (), None, False).require_within(capture.name, capture.size)
    output = Path(output)
    network, card = load_network(model, backbones)
    card.require_saliency()
    names = [*name_files("stages"), *name_files("co-attention")]
    source = Source(capture.name, capture.scene.files)
    with claim_report(output, names, overwrite, source) as contents:
        arrays = prepare(capture.shown, capture.shown_stack, card.inputs)
        stages, attended, outputs = _watch_stages(network, arrays)
        titles = ["Result", *(f"Side output {number}" for number in range(1, len(outputs)))]
        maps = [
            Panel(t, each[0, 0].sigmoid().numpy()) for t, each in zip(titles, outputs, strict=True)
        ]
        figures = {"stages": _draw_sheet(capture, stages, [*maps[1:], maps[0]])}
        if attended:
            width, height = capture.size
            place = (point[0] / width, point[1] / height) if point else _find_middle(outputs[0])
            panels = [
                panel
                for number, (module, pair) in enumerate(attended, start=1)
                for panel in _show_co_attention(f"SA {number}", module, pair, place)
            ]
            figures["co-attention"] = _draw_sheet(capture, panels, maps[:1], place)
        for name, figure in figures.items():
            contents |= encode_figure(figure, name)
    return [output / f"{name}.png" for name in figures]


def _watch_stages(
    network: nn.Module, arrays: tuple[Floats, Floats]
) -> tuple[list[Panel], list[tuple[CoAttention, Pair]], tuple[Tensor, ...]]:
    """A user's network shows its own layers too."""
    own = network.network.named_children() if isinstance(network, PluginNetwork) else ()
    names = {module: name for name, module in own}
    stages: list[Panel] = []
    attended: list[tuple[CoAttention, Pair]] = []
    kinds: list[type] = []

    def note(module: nn.Module, inputs: Any, result: Any) -> None:
        if isinstance(module, CoAttention):
            attended.append((module, inputs[0]))
        elif module in names or type(module) in STAGES:
            kinds.append(type(module))
            name = names.get(module) or f"{STAGES[type(module)]} {kinds.count(type(module))}"
            parts: dict[str, Any] = result._asdict() if isinstance(result, Pair) else {"": result}
            for side, features in parts.items():
                if isinstance(features, Tensor) and features.ndim == 4:
                    title = f"{name}, {side}" if side else name
                    stages.append(Panel(title, features.select(0, 0).norm(dim=0).numpy()))

    for module in network.modules():
        module.register_forward_hook(note)
    with torch.no_grad():
        outputs = network(*(torch.from_numpy(array)[None] for array in arrays))
    return stages, attended, outputs


@torch.no_grad()
def _show_co_attention(name: str, module: CoAttention, pair: Pair, place: Point) -> list[Panel]:
    rows, columns = pair.image.shape[2:]
    row, column = int(place[1] * rows), int(place[0] * columns)
    panels = []
    for side, own, other in (("image", pair.image, pair.stack), ("stack", pair.stack, pair.image)):
        affinity = torch.einsum("c,chw->hw", other[0, :, row, column], own[0])
        panels.append(Panel(f"{name}, affinity in the {side}", affinity.numpy()))
    for side, features in module.attend(pair)._asdict().items():
        gate = getattr(module, side).gate(features).sigmoid()
        panels.append(Panel(f"{name}, {side} gate", gate[0, 0].numpy()))
    return panels


def _find_middle(logits: Tensor) -> Point:
    rows, columns = logits.shape[2:]
    spread = nn.functional.avg_pool2d(logits.sigmoid(), rows // 8 * 2 + 1, 1, rows // 8)
    row, column = divmod(int(spread.argmax()), columns)
    return (column + 0.5) / columns, (row + 0.5) / rows


def _draw_sheet(
    capture: Capture, features: list[Panel], maps: list[Panel], place: Point | None = None
) -> Figure:
    """Features have each their own scale; maps are in 0..1."""
    width, height = capture.size
    rows = math.ceil((1 + len(features) + len(maps)) / COLUMNS)
    figure = Figure((2.4 * COLUMNS, rows * (2.3 * height / width + 0.35)), layout="constrained")
    styled: list[tuple[Panel, dict[str, Any]]] = [
        (Panel("Image", to_uint8(capture.shown_small)), {})
    ]
    styled += [(panel, {"cmap": "magma"}) for panel in features]
    styled += [(panel, {"cmap": "gray", "vmin": 0, "vmax": 1}) for panel in maps]
    for number, (panel, style) in enumerate(styled, start=1):
        axes = figure.add_subplot(rows, COLUMNS, number, xticks=[], yticks=[])
        axes.imshow(panel.values, extent=(0, width, height, 0), **style)
        axes.set_title(panel.title, fontsize=9, parse_math=False)
        if place:
            axes.plot(place[0] * width, place[1] * height, "+", color="cyan", markersize=10)
    return figure
