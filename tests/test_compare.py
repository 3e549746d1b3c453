"""A whole comparison in one command."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scenes import save, scene

import sanet

METHODS = {"good": (0, ""), "fair": (3, "_sal_fuse"), "poor": (9, "-map")}
"""How far each one's maps are off, and how their names end."""


def lay_out(root, pattern):
    for dataset, seeds in (("LFSD", (1, 10, 11)), ("HFUT-Lytro", (2, 3))):
        for seed in seeds:
            mask = scene(seed)[1]
            save(root / f"truth/{dataset}/{seed}.png", mask)
            for method, (shift, suffix) in METHODS.items():
                if (method, dataset) != ("poor", "HFUT-Lytro"):
                    folder = pattern.format(method=method, dataset=dataset.removesuffix("-Lytro"))
                    save(root / f"maps/{folder}/{seed}{suffix}.png", np.roll(mask, shift, axis=1))
    return "compare", "maps", "--masks", "truth/LFSD", "truth/HFUT-Lytro", "-o", "report"


def rows(name):
    with Path(f"report/{name}.csv").open() as file:
        return list(csv.reader(file))[1:]


@pytest.mark.parametrize("pattern", ["{method}/{dataset}", "{dataset}/{method}"])
def test_either_layout_gives_the_chosen_table_and_grid(command, tmp_path, pattern):
    order = "--method", "poor", "--method", "good=Ours", "--method", "fair"
    command(*lay_out(tmp_path, pattern), *order, "--scene", "LFSD/11", "--scene", "1")
    table = rows("table")
    assert [row[0] for row in table] == ["poor", "Ours", "fair"]
    alone = sanet.evaluate_maps(
        "maps/" + pattern.format(method="fair", dataset="LFSD"), "truth/LFSD"
    )
    assert table[2][2] == f"{alone.scores['s']:.3f}"
    assert (table[1][2], table[0][5:]) == ("1.000", [""] * 4)

    (difference,) = (row for row in rows("differences")[:3] if row[1] == "Ours minus fair")
    mean, low, high = map(float, difference[5:8])
    assert 0 < low <= mean <= high
    assert mean == pytest.approx(1 - alone.scores["s"], abs=1e-4)
    grid = Path("report/grid-1-LFSD.svg").read_text()
    assert grid.index("<!-- 11 -->") < grid.index("<!-- 1 -->")
    assert "<!-- 10 -->" not in grid
    assert len(list(Path("report/scores").glob("[!.]*"))) == 5


def test_what_is_ambiguous_or_unknown_is_named(command, refusal, tmp_path):
    arguments = lay_out(tmp_path, "{method}/{dataset}")
    assert "choose among fair, good, poor" in refusal(*arguments, "--method", "best")
    assert "has the scene 99" in refusal(*arguments, "--method", "good", "--scene", "99")
    for seed in (1, 10, 11):
        save(tmp_path / f"maps/fair/LFSD/{seed}_edge.png", np.zeros((48, 64), np.uint8))
    assert "end in _edge, _sal_fuse; keep one kind; or choose with --suffix" in refusal(*arguments)
    command(*arguments, "--suffix", "_sal_fuse", "--method", "fair")
    assert float(rows("table")[0][2]) > 0.7
