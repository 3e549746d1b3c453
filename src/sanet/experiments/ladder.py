"""Train and score every variant over several seeds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sanet.datasets import Dataset
from sanet.datasets.check import find_shared_scenes
from sanet.errors import Remedy, SanetError, join_names
from sanet.evaluation.comparison import group_benchmarks
from sanet.evaluation.evaluate import evaluate, require_whole
from sanet.evaluation.report import encode_grids, name_grids, slugify
from sanet.evaluation.score_file import ScoreFile
from sanet.evaluation.tables import Table
from sanet.experiments.table import tabulate_ablation
from sanet.inference.model import load
from sanet.nn import VARIANTS
from sanet.progress import log
from sanet.results.claims import claim_report
from sanet.training.compact.cache import digest
from sanet.training.loading import change_recipe, parse_override
from sanet.training.machine import Machine
from sanet.training.recipe import Recipe
from sanet.training.task import Task
from sanet.training.tasks import choose_task
from sanet.training.train import train


def ablate(
    recipe: Recipe,
    datasets: Sequence[Dataset],
    tests: Sequence[Dataset],
    output: str | Path,
    variants: Sequence[str] = (),
    seeds: int = 3,
    machine: Machine | None = None,
    overwrite: bool = False,
) -> Table:
    """Train and score variants of a recipe over several seeds. Finished work is not done again.

    Parameters
    ----------
    recipe : Recipe
    datasets, tests : sequence of Dataset
        What to train on, and what to score on.
    output : str or Path
        The folder for the runs, the paper's Table 2 and its picture grids.
    variants : sequence of str
        Rungs of the paper's ladder, by default all; "base"; or changes, as "model.width=16;loss=x".
    seeds : int
        How many runs each variant gets.
    machine : Machine, optional
    overwrite : bool
        Whether files may be replaced even if they are not our unchanged results.

    Returns
    -------
    Table

    Raises
    ------
    SanetError
        If a variant does not fit the recipe, a test scene is a training scene, or `train` fails.

    Examples
    --------
    >>> training, test = sanet.open_dataset("shapes/"), sanet.open_dataset("unseen/")
    >>> recipe, variants = sanet.load_recipe("mine.toml"), ["base", "model.width=8"]
    >>> table = sanet.ablate(recipe, [training], [test], "runs", variants, seeds=1)
    >>> [row[0] for row in table.rows]
    ['base', 'model.width=8']
    """
    output, machine = Path(output), machine or Machine()
    machine = replace(machine, cache=machine.cache or output / "cache")
    variants = variants or list(VARIANTS)
    if machine.nodes > 1:
        raise SanetError("the ladder runs on one node", "give each node its own --variant")
    recipes = {
        (variant, seed): change_recipe(recipe, _parse_variant(variant, recipe) | {"seed": seed})
        for seed in range(recipe.seed, recipe.seed + seeds)
        for variant in variants
    }
    _require_fair(choose_task(recipe.model)(recipe, machine), datasets, tests)
    labelled = [(_label_test(test), test) for test in tests]
    results: dict[str, list[list[ScoreFile]]] = {variant: [] for variant in variants}
    names = Table.file_names("table2") + name_grids([test.name for test in tests])
    with claim_report(output, names, overwrite) as contents:
        for number, ((variant, seed), each) in enumerate(recipes.items(), start=1):
            log.info("Run %d of %d: %s, seed %d", number, len(recipes), variant, seed)
            model = train(each, datasets, output / _name_folder(variant) / f"seed-{seed}", machine)
            results[variant].append(
                [
                    _score_run(model, variant, test, label, machine, overwrite)
                    for label, test in labelled
                ]
            )
        table = tabulate_ablation(results, recipe)
        first_runs = [scores for runs in results.values() for scores in runs[0]]
        contents |= table.encode("table2") | encode_grids(group_benchmarks(first_runs))
    return table


def _parse_variant(variant: str, recipe: Recipe) -> dict[str, Any]:
    if variant == "base" or "=" in variant:
        return dict(parse_override(each) for each in variant.split(";") if each != "base")
    if recipe.model.kind != "paper" or recipe.start_from:
        raise SanetError(
            "the ladder needs the paper's network, untrained",
            "use a recipe like paper",
            Remedy("name changes, as in", "--variant", "base model.width=16"),
        )
    return {"model.variant": variant}


def _name_folder(variant: str) -> str:
    return f"{slugify(variant)}-{digest([variant])[:6]}" if "=" in variant else variant


def _require_fair(task: Task, datasets: Sequence[Dataset], tests: Sequence[Dataset]) -> None:
    held_out = task.split(datasets).held_out
    if len({test.name for test in tests}) < len(tests):
        raise SanetError("two test sets have one name", "rename a folder")
    for test in tests:
        require_whole(test)
        seen = {name for dataset in datasets for name in find_shared_scenes(test, dataset)}
        if seen and test.name not in held_out:
            raise SanetError(
                f"{test.root}: {len(seen)} test scenes are training scenes too "
                f"({join_names(sorted(seen), 5)})",
                "split them with train.txt and test.txt",
            )


def _label_test(test: Dataset) -> str:
    """Changes with the test set's content, so that stale scores are never reused."""
    content = digest([(entry.name, entry.fingerprint()) for entry in test])[:8]
    return f"{slugify(test.name)}-{content}"


def _score_run(
    model: Path, variant: str, test: Dataset, label: str, machine: Machine, overwrite: bool
) -> ScoreFile:
    maps = model.parent / "scores" / label
    path = maps.with_suffix(".json")
    if not path.exists():
        loaded = load(model, machine.device, machine.backbones)
        evaluate(loaded, test, method=variant, maps=maps, overwrite=overwrite).save(path)
    return ScoreFile.load(path)
