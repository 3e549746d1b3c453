from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sanet.cli import options
from sanet.errors import SanetError
from sanet.progress import log


def train(
    recipe: Annotated[
        str, Argument(help="finetune, default, large, matte, paper, tiny, or a TOML file.")
    ],
    data: options.TrainingData,
    output: Annotated[Path, Option("--output", "-o", help="The run's folder.")],
    overrides: options.Overrides = None,
    device: options.Device = "auto",
    devices: options.Devices = 1,
    nodes: Annotated[int, Option(min=1, help="Machines, started by SLURM or torchrun.")] = 1,
    workers: options.Workers = None,
    checkpoint_seconds: Annotated[
        float, Option(min=0, help="How often to save within an epoch.")
    ] = 300,
    cache: Annotated[
        Path | None, Option(help="A folder of cached features that runs may share.")
    ] = None,
    backbones: options.Backbones = None,
    plugins: options.Plugins = None,
    scene_list: options.SceneList = None,
    images: options.Images = None,
    masks: options.Masks = None,
    stacks: options.Stacks = None,
) -> None:
    """Train a model; run the same command again to resume."""
    import sanet
    from sanet.datasets.discovery import apply_list, choose_split, find_datasets

    resolved = sanet.load_recipe(recipe, overrides or ())
    if not (scene_list or images or masks or stacks):
        datasets = options.open_datasets(data, "train")
    else:
        found = find_datasets(
            data[0], sanet.Folders(images, masks, stacks), own_lists=not scene_list
        )
        datasets = choose_split(found, None, "train")
        if len(data) > 1 or len(datasets) > 1:
            raise SanetError(
                "--list and named folders fit one data set", "for several, use train.txt files"
            )
        if scene_list:
            datasets = [replace(apply_list(datasets[0], scene_list), split="train")]
    machine = sanet.Machine(device, devices, nodes, workers, checkpoint_seconds, cache)
    log.info("The model is %s", sanet.train(resolved, datasets, output, machine))
