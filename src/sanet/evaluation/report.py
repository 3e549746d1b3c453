"""Score files to tables, figures and one self-contained page."""

import base64
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from sanet.evaluation import comparison, figures
from sanet.evaluation.manifest import claimed
from sanet.evaluation.score_file import ALL_SCORES, SceneRow, ScoreFile
from sanet.evaluation.tables import Table
from sanet.io.writing import write_text

WORST_SCENES = 6


def report(
    scores: Sequence[ScoreFile | str | Path],
    output: str | Path,
    published: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the report into the folder `output`; returns its index.html.

    `published` adds the paper's methods on the data sets that have the paper's scene count.
    """
    output = Path(output)
    files = [each if isinstance(each, ScoreFile) else ScoreFile.load(each) for each in scores]
    groups = comparison.benchmarks(files)
    keys = [key for key in ALL_SCORES if any(key in each.scores for each in files)]
    tables = {
        "table": comparison.score_table(groups, with_published=published),
        "all-scores": comparison.score_table(groups, keys),
        "intervals": comparison.interval_table(groups),
        "differences": comparison.difference_table(groups),
    }
    names = ["index.html", *figures.file_names("curves")]
    names += [name for stem in tables for name in Table.file_names(stem)]
    with claimed(
        output, names + grid_names([each.methods[0].dataset for each in groups]), overwrite
    ):
        _write(tables, groups, output)
    return output / "index.html"


def _write(tables: dict[str, Table], groups: Sequence[comparison.Benchmark], output: Path) -> None:
    for name, table in tables.items():
        table.write(output / name)
    curves = figures.write_figure(figures.curve_figure(groups), output / "curves")
    page = Environment(loader=PackageLoader("sanet.evaluation"), autoescape=True)
    html = page.get_template("report.html").render(
        tables=tables,
        curves=_embedded(curves.read_bytes(), "png"),
        grids=[_embedded(path.read_bytes(), "png") for path in write_grids(groups, output)],
        groups=groups,
        worst_scenes=_worst_scenes,
    )
    write_text(output / "index.html", html)


def write_grids(groups: Sequence[comparison.Benchmark], output: Path) -> list[Path]:
    return [
        figures.write_figure(figure, output / _grid_stem(number, group.methods[0].dataset))
        for number, group in enumerate(groups, start=1)
        if (figure := figures.grid_figure(group))
    ]


def slug(name: str) -> str:
    """A name that is safe in a path and in \\includegraphics."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:60]


def grid_names(datasets: Sequence[str]) -> list[str]:
    """The files that `write_grids` may write for benchmarks of these names."""
    stems = (_grid_stem(number, name) for number, name in enumerate(datasets, start=1))
    return [name for stem in stems for name in figures.file_names(stem)]


def _grid_stem(number: int, dataset: str) -> str:
    return f"grid-{number}-{slug(dataset)}"


def _worst_scenes(scores: ScoreFile) -> list[dict[str, Any]]:
    rows = sorted(scores.scenes, key=lambda row: row.s)[:WORST_SCENES]
    return [{"row": row, "pictures": _pictures(row)} for row in rows]


def _pictures(row: SceneRow) -> dict[str, str]:
    pictures = {}
    for role in ("image", "mask", "map"):
        if (pixels := figures.picture(row, role)) is not None:
            content = io.BytesIO()
            Image.fromarray(pixels).save(content, "JPEG", quality=85)
            pictures[role] = _embedded(content.getvalue(), "jpeg")
    return pictures


def _embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
