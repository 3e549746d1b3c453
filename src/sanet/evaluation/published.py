"""The scores that the SA-Net paper printed. They are quoted, never measured here."""

import csv
from collections.abc import Iterator
from pathlib import Path

from sanet.datasets.discovery import SIMULATED
from sanet.evaluation.score_file import PAPER_SCORES, ScoreFile

SCENE_COUNTS = {"DUTLF-FS": 462, "HFUT-Lytro": 155, "LFSD": 100}
NOTE = "Published scores are quoted from the SA-Net paper (BMVC 2021), not measured here."


def is_the_papers_test(scores: ScoreFile) -> bool:
    return SCENE_COUNTS.get(scores.dataset) == scores.count and SIMULATED not in scores.notes


def quote_scores(table: int, dataset: str) -> dict[str, dict[str, float]]:
    """Table 1's scores by method, or Table 2's by variant, in the paper's order."""
    return {
        row.get("method") or row["variant"]: {
            key: float(row[key]) for key in PAPER_SCORES if key in row
        }
        for row in _read_rows(table)
        if row["dataset"] == dataset
    }


def _read_rows(table: int) -> Iterator[dict[str, str]]:
    with (Path(__file__).parent / "paper" / f"table{table}.csv").open(encoding="utf-8") as file:
        yield from csv.DictReader(file)
