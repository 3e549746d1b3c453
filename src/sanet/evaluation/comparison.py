"""Score files side by side: Table 1, and how sure its differences are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from sanet.datasets.discovery import DRAWN, SIMULATED
from sanet.errors import SanetError
from sanet.evaluation import published
from sanet.evaluation.score_file import PAPER_SCORES, TRAINING_SPLIT, ScoreFile
from sanet.evaluation.tables import TITLES, Cell, Number, Table, mark_best
from sanet.io.picture import Floats
from sanet.models.settings import Cost

RESAMPLES = 2000
CONVENTIONS = {"python": "Python (PySODMetrics)", "matlab": "MATLAB"}


@dataclass
class Benchmark:
    """Methods that were scored on the very same scenes and masks."""

    title: str
    methods: list[ScoreFile]

    @cached_property
    def resampled(self) -> dict[str, Floats]:
        """For each method, (1 + RESAMPLES, scores): its means, then those of shared resamples."""
        random, count = np.random.default_rng(0), self.methods[0].count
        draws = [random.integers(count, size=count) for _ in range(RESAMPLES)]
        weights = np.array([np.ones(count), *(np.bincount(each, None, count) for each in draws)])
        return {each.method: weights @ _gather_scenes(each) / count for each in self.methods}

    def admits(self, scores: ScoreFile) -> bool:
        """A file of format 1 does not say what its masks were, and is taken at its word."""
        first = self.methods[0]
        names = [{row.name for row in each.scenes} for each in (first, scores)]
        masks = {each.masks for each in (*self.methods, scores)} - {None}
        return (
            format_title(first) == format_title(scores) and names[0] == names[1] and len(masks) <= 1
        )


def group_benchmarks(files: Sequence[ScoreFile]) -> list[Benchmark]:
    if not files:
        raise SanetError("there are no score files", "give at least one")
    if len({scores.convention for scores in files}) > 1:
        raise SanetError("the score files mix conventions", "evaluate them again under one")
    groups: list[Benchmark] = []
    titles: Counter[str] = Counter()
    for scores in files:
        group = next((each for each in groups if each.admits(scores)), None)
        if not group:
            title = format_title(scores)
            titles[title] += 1
            group = Benchmark(f"{title} set {titles[title]}" if titles[title] > 1 else title, [])
            groups.append(group)
        if any(other.method == scores.method for other in group.methods):
            raise SanetError(
                f"two score files hold {scores.method} on {scores.dataset}",
                "leave one out, or evaluate it again under another method's name",
            )
        group.methods.append(scores)
    return groups


def format_title(scores: ScoreFile) -> str:
    labels = {SIMULATED: SIMULATED, DRAWN: "drawn split", TRAINING_SPLIT: TRAINING_SPLIT}
    remarks = [label for note, label in labels.items() if note in scores.notes]
    return f"{scores.dataset} ({', '.join([f'{scores.count} scenes', *remarks])})"


def tabulate_scores(
    groups: Sequence[Benchmark],
    keys: Sequence[str] = PAPER_SCORES,
    with_published: bool = False,
    order: Sequence[str] = (),
) -> Table:
    """One row a method, and one group of columns a data set."""
    rows: dict[tuple[bool, str], dict[str, dict[str, float]]] = {
        (False, name): {} for name in order
    }
    notes = [f"Convention: {CONVENTIONS[groups[0].methods[0].convention]}."]
    for group in groups:
        first = group.methods[0]
        for scores in group.methods:
            rows.setdefault((False, scores.method), {})[group.title] = scores.scores
            remarks = [note for note in scores.notes if note != SIMULATED]
            if scores.resized:
                remarks.append(f"{scores.resized} maps resized to their masks")
            notes += [f"{scores.method} on {scores.dataset}: {remark}." for remark in remarks]
        if with_published and published.is_the_papers_test(first):
            notes.append(published.NOTE)
            for method, values in published.quote_scores(1, first.dataset).items():
                rows.setdefault((True, f"{method} (published)"), {})[group.title] = values
        elif with_published:
            notes.append(
                f"{group.title} is not a test set of the paper, so it has no published scores."
            )
    columns = [(group.title, key) for group in groups for key in keys]
    cells: list[list[Cell]] = [
        [name, *(_to_number(found.get(title, {}).get(key)) for title, key in columns)]
        for (_, name), found in sorted(rows.items(), key=lambda row: row[0][0])
    ]
    for column, (_, key) in enumerate(columns, start=1):
        mark_best([row[column] for row in cells], key)
    table = Table(
        "Scores, with the best in bold. Lower MAE is better; for the rest, higher.",
        [("", ["Method"]), *((group.title, [TITLES[key] for key in keys]) for group in groups)],
        cells,
        list(dict.fromkeys(notes)),
    )
    costs = {each.method: each.cost for group in groups for each in group.methods if each.cost}
    return _add_costs(table, costs) if costs else table


def _add_costs(table: Table, costs: dict[str, Cost]) -> Table:
    titles = list(next(iter(costs.values())).figures())
    table.groups.append(("Cost", titles))
    for row in table.rows:
        figures = costs[str(row[0])].figures() if str(row[0]) in costs else {}
        values = map(figures.get, titles)
        row += [None if value is None else Number(value, f"{value:.4g}") for value in values]
    table.notes.append("Speeds are the networks' alone, on the computers that scored them.")
    return table


def tabulate_intervals(groups: Sequence[Benchmark]) -> Table:
    rows: list[list[Cell]] = [
        [group.title, method, *_format_intervals(means)]
        for group in groups
        for method, means in group.resampled.items()
    ]
    return _tabulate("Means", "Method", rows)


def tabulate_differences(groups: Sequence[Benchmark]) -> Table:
    rows: list[list[Cell]] = [
        [
            group.title,
            f"{one} minus {other}",
            *_format_intervals(first - second, group.methods[0].count > 1),
        ]
        for group in groups
        for (one, first), (other, second) in combinations(group.resampled.items(), 2)
    ]
    table = _tabulate("Paired differences", "Methods", rows)
    table.notes.append("Bold: the interval excludes zero, with no correction for many comparisons.")
    return table


def _tabulate(what: str, subject: str, rows: list[list[Cell]]) -> Table:
    caption = (
        f"{what} with 95% percentile intervals, from {RESAMPLES:,} bootstrap samples of the scenes."
    )
    columns = [(TITLES[key], ["mean", "low", "high"]) for key in PAPER_SCORES]
    return Table(caption, [("", ["Data set", subject]), *columns], rows)


def _gather_scenes(scores: ScoreFile) -> Floats:
    rows = sorted(scores.scenes, key=lambda row: row.name)
    return np.array([[getattr(row, key) for key in PAPER_SCORES] for row in rows])


def _format_intervals(means: Floats, signed: bool = False) -> list[Cell]:
    """Mean, low and high for each score, from `means` as `Benchmark.resampled` has them."""
    cells: list[Cell] = []
    for mean, low, high in zip(means[0], *np.quantile(means[1:], [0.025, 0.975], 0), strict=True):
        clear = signed and bool(low > 0 or high < 0)
        cells += [
            Number(mean, f"{mean:.4f}", clear),
            *(Number(end, f"{end:.4f}") for end in (low, high)),
        ]
    return cells


def _to_number(value: float | None) -> Number | None:
    return None if value is None else Number.of(value)
