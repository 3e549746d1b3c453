from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.progress import escape_controls


def info(
    model: Annotated[str, Argument(help="default, large, a model file or a run.")] = "default",
    as_json: Annotated[bool, Option("--json", help="Print the card as one line of JSON.")] = False,
    measure: options.Measure = False,
    device: options.Device = "auto",
    backbones: options.Backbones = None,
    plugins: options.Plugins = None,
) -> None:
    """Print a model's card: its architecture, data and scores."""
    import json

    import sanet
    from sanet.models.files import find_model, read_card

    stored = read_card(find_model(model, ".safetensors"))
    cost = sanet.measure(sanet.load(model, device)) if measure else stored.cost
    card = stored.model_copy(update={"cost": cost}).model_dump(mode="json", exclude={"seen"})
    if as_json:
        print(json.dumps(card))
        return
    card["cost"] = cost and {key: f"{value:.4g}" for key, value in cost.figures().items() if value}
    card["held_out"] = {name: f"{len(scenes)} scenes" for name, scenes in card["held_out"].items()}
    for key, value in card.items():
        if value and isinstance(value, dict):
            lines = [f"{key}:", *(f"  {name}: {entry}" for name, entry in value.items())]
            print(*map(escape_controls, lines), sep="\n")
        elif value:
            print(escape_controls(f"{key}: {value}"))
