"""The paper's Table 2, with the spread over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from sanet.evaluation import published
from sanet.evaluation.comparison import CONVENTIONS, format_title
from sanet.evaluation.score_file import ScoreFile
from sanet.evaluation.tables import TITLES, Cell, Number, Table, mark_best
from sanet.training.recipe import Recipe

QUOTED = "DUTLF-FS", "LFSD"


def tabulate_ablation(
    results: Mapping[str, Sequence[Sequence[ScoreFile]]], recipe: Recipe
) -> Table:
    """`results` holds score files by variant, then by seed, then by test set."""
    first = next(iter(results.values()))
    groups = [("", ["Variant"])]
    columns: list[list[Cell]] = [list(results)]
    for number, test in enumerate(first[0]):
        groups.append((format_title(test), [TITLES[key] for key in ("adaptive_f", "s", "mae")]))
        for key in ("adaptive_f", "s", "mae"):
            columns.append(
                [
                    _format_spread([run[number].scores[key] for run in runs])
                    for runs in results.values()
                ]
            )
            mark_best(columns[-1], key)
    for dataset in QUOTED:
        quoted = published.quote_scores(2, dataset)
        if not quoted.keys() & results.keys():
            continue
        groups.append((f"{dataset} (published)", [TITLES[key] for key in ("adaptive_f", "mae")]))
        for key in ("adaptive_f", "mae"):
            columns.append(
                [Number.of(quoted[name][key]) if name in quoted else None for name in results]
            )
    spread = f"Mean ± standard deviation over {len(first)} seeds" if len(first) > 1 else "One seed"
    backbone = recipe.as_settings().get("model.backbone", recipe.model.kind)
    scale = f"{backbone} at {recipe.model.input_size} pixels, {recipe.epochs} epochs"
    notes = [f"Convention: {CONVENTIONS[first[0][0].convention]}."]
    if any(published.quote_scores(2, dataset).keys() & results.keys() for dataset in QUOTED):
        notes.append(published.NOTE)
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(f"The ablation ladder ({scale}). {spread}; best in bold.", groups, rows, notes)


def _format_spread(values: Sequence[float]) -> Number:
    number = Number.of(float(np.mean(values)))
    if len(values) > 1:
        number.text += f" ± {np.std(values, ddof=1):.3f}"
    return number
