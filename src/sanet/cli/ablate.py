from pathlib import Path
from typing import Annotated

from typer import Option

from sanet.cli import options


def ablate(
    data: options.TrainingData,
    test: Annotated[list[Path], Option(help="One or more data sets to score on.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the runs and the table.")
    ],
    recipe: Annotated[str, Option(help="paper, tiny, or a TOML file.")] = "paper",
    overrides: options.Overrides = None,
    variants: Annotated[
        list[str] | None,
        Option(
            "--variant",
            help="Rungs of the ladder, by default all ten; or base, and changes as KEY=VALUE.",
        ),
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Runs of each variant.")] = 3,
    device: options.Device = "auto",
    devices: options.Devices = 1,
    workers: options.Workers = None,
    backbones: options.Backbones = None,
    plugins: options.Plugins = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train and score the ablation ladder: the paper's Table 2."""
    import sanet

    table = sanet.ablate(
        sanet.load_recipe(recipe, overrides or ()),
        options.open_datasets(data, "train"),
        options.open_datasets(test, "test"),
        output,
        variants or (),
        seeds,
        sanet.Machine(device, devices, workers=workers),
        overwrite,
    )
    print(table.markdown(), end="")
