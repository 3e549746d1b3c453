from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sanet.cli import options
from sanet.cli.groups import DatasetOptions, ModelOptions
from sanet.errors import SanetError
from sanet.progress import log


def evaluate(
    output: Annotated[Path, Option("--output", "-o", help="The score file to write (.json).")],
    data: Annotated[Path | None, Option(help="The data set.")] = None,
    pred: Annotated[
        Path | None, Option(help="A folder of maps to score, in place of a model.")
    ] = None,
    masks: Annotated[Path | None, Option(help="The folder of ground-truth masks.")] = None,
    *,
    network: ModelOptions,
    without_stack: Annotated[
        bool, Option("--without-stack", help="Withhold the stacks from the model.")
    ] = False,
    convention: options.Convention = "python",
    weighted_f: options.WeightedF = False,
    measure: options.Measure = False,
    suffixes: options.Suffixes = None,
    method: Annotated[str | None, Option(help="The method's name in reports.")] = None,
    dataset_name: Annotated[str | None, Option(help="The data set's name in reports.")] = None,
    part: DatasetOptions,
    no_align: options.NoAlign = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Score a model, or a folder of maps.

    A model's maps are kept beside the score file, in NAME-maps/.
    """
    import sanet
    from sanet.datasets.layouts import match_benchmark
    from sanet.evaluation.evaluate import open_masks
    from sanet.evaluation.tables import TITLES

    sanet.ScoreFile.require_savable(output, overwrite)
    if pred and (without_stack or measure or network.model != "default"):
        raise SanetError(
            "--pred scores ready maps", "leave out --model, --measure and --without-stack"
        )
    if data:
        dataset = part.open(data, masks)
    elif pred and masks and not (part.split or part.images or part.stacks):
        dataset = open_masks(masks, part.scene_list)
    else:
        raise SanetError("give --data, or --pred with --masks alone")
    if dataset_name:
        dataset = replace(dataset, name=match_benchmark(dataset_name) or dataset_name)
    how: dict[str, Any] = {"method": method, "convention": convention, "weighted_f": weighted_f}
    if pred:
        scores = sanet.evaluate_maps(pred, dataset, suffixes=suffixes or (), **how)
    else:
        maps = output.with_name(f"{output.stem}-maps")
        loaded = network.load()
        how |= {"without_stack": without_stack, "align": not no_align, "overwrite": overwrite}
        scores = sanet.evaluate(loaded, dataset, maps=maps, **how)
        scores.cost = sanet.measure(loaded) if measure else None
    scores.save(output, overwrite)
    remarks = [f"{scores.count} scenes", f"{convention} convention", *scores.notes]
    if scores.resized:
        remarks.append(f"{scores.resized} maps resized")
    log.info("%s on %s (%s)", scores.method, scores.dataset, ", ".join(remarks))
    log.info(", ".join(f"{TITLES[key]} {value:.4f}" for key, value in scores.scores.items()))
