"""Train and score every variant over several seeds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sanet.datasets import Dataset
from sanet.datasets.check import shared_scenes
from sanet.errors import SanetError, listing
from sanet.evaluation.comparison import benchmarks
from sanet.evaluation.evaluate import evaluate, require_whole
from sanet.evaluation.report import encode_grids, grid_names, slug
from sanet.evaluation.score_file import ScoreFile
from sanet.evaluation.tables import Table
from sanet.experiments.table import ablation_table
from sanet.inference.model import load
from sanet.models.families import Paper
from sanet.nn import VARIANTS
from sanet.progress import log
from sanet.results.claims import claim_report
from sanet.training.cache import digest
from sanet.training.machine import Machine
from sanet.training.recipe import Recipe, parsed_override
from sanet.training.splits import split_scenes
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
    """Writes Table 2 and its picture grids into `output`. Finished work is not done again.

    A variant is a rung of the paper's ladder, "base", or changes such as "model.width=16;loss=x".
    """
    output, machine = Path(output), machine or Machine()
    machine = replace(machine, cache=machine.cache or output / "cache")
    variants = variants or list(VARIANTS)
    if machine.nodes > 1:
        raise SanetError("the ladder runs on one node; give each node its own --variant")
    recipes = {
        (variant, seed): recipe.with_settings(_changes(variant, recipe) | {"seed": seed})
        for seed in range(recipe.seed, recipe.seed + seeds)
        for variant in variants
    }
    _require_fair(recipe, datasets, tests)
    labelled = [(_label(test), test) for test in tests]
    results: dict[str, list[list[ScoreFile]]] = {variant: [] for variant in variants}
    names = Table.file_names("table2") + grid_names([test.name for test in tests])
    with claim_report(output, names, overwrite) as contents:
        for number, ((variant, seed), each) in enumerate(recipes.items(), start=1):
            log.info("Run %d of %d: %s, seed %d", number, len(recipes), variant, seed)
            model = train(each, datasets, output / _folder(variant) / f"seed-{seed}", machine)
            results[variant].append(
                [
                    _scored(model, variant, test, label, machine, overwrite)
                    for label, test in labelled
                ]
            )
        table = ablation_table(results, recipe)
        first_runs = [scores for runs in results.values() for scores in runs[0]]
        contents |= table.encode("table2") | encode_grids(benchmarks(first_runs))
    return table


def _changes(variant: str, recipe: Recipe) -> dict[str, Any]:
    if variant == "base" or "=" in variant:
        return dict(parsed_override(each) for each in variant.split(";") if each != "base")
    if not isinstance(recipe.model, Paper) or recipe.start_from:
        raise SanetError(
            "the ladder needs the paper's network, untrained; use a recipe like paper; "
            "or name changes, as in --variant base model.width=16"
        )
    return {"model.variant": variant}


def _folder(variant: str) -> str:
    return f"{slug(variant)}-{digest([variant])[:6]}" if "=" in variant else variant


def _require_fair(recipe: Recipe, datasets: Sequence[Dataset], tests: Sequence[Dataset]) -> None:
    held_out = split_scenes(datasets, recipe).held_out
    if len({test.name for test in tests}) < len(tests):
        raise SanetError("two test sets have one name; rename a folder")
    for test in tests:
        require_whole(test)
        seen = {name for dataset in datasets for name in shared_scenes(test, dataset)}
        if seen and test.name not in held_out:
            raise SanetError(
                f"{test.root}: {len(seen)} test scenes are training scenes too "
                f"({listing(sorted(seen), 5)}); split them with train.txt and test.txt"
            )


def _label(test: Dataset) -> str:
    """Changes with the test set's content, so that stale scores are never reused."""
    content = digest([(entry.name, entry.fingerprint()) for entry in test])[:8]
    return f"{slug(test.name)}-{content}"


def _scored(
    model: Path, variant: str, test: Dataset, label: str, machine: Machine, overwrite: bool
) -> ScoreFile:
    maps = model.parent / "scores" / label
    path = maps.with_suffix(".json")
    if not path.exists():
        loaded = load(model, machine.device)
        evaluate(loaded, test, method=variant, maps=maps, overwrite=overwrite).save(path)
    return ScoreFile.load(path)
