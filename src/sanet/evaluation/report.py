"""Score files to tables, figures and one self-contained page."""

import base64
import hashlib
import io
import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from sanet.errors import unreadable
from sanet.evaluation import comparison, figures
from sanet.evaluation.score_file import ALL_SCORES, SceneRow, ScoreFile
from sanet.io.writing import require_replaceable, write_text

WORST_SCENES = 6
MANIFEST = ".sanet-report.json"
"""CSV has no room for our mark, and a table that its user has edited is no longer ours."""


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
    names = [f"{name}.{suffix}" for name in tables for suffix in ("md", "csv", "tex")]
    for stem in ["curves", *(_grid_name(number, group) for number, group in enumerate(groups, 1))]:
        names += [f"{stem}.png", f"{stem}.pdf"]
    paths = [output / name for name in ("index.html", *names)]
    require_replaceable(paths, overwrite, is_ours=partial(_is_as_written, _manifest(output)))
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
    digests = _manifest(output) | {path.name: _digest(path) for path in paths if path.exists()}
    write_text(output / MANIFEST, json.dumps({"format": 1, "files": digests}, indent=1))
    return output / "index.html"


def write_grids(groups: Sequence[comparison.Benchmark], output: Path) -> list[Path]:
    return [
        figures.write_figure(figure, output / _grid_name(number, group))
        for number, group in enumerate(groups, start=1)
        if (figure := figures.grid_figure(group))
    ]


def slug(name: str) -> str:
    """A name that is safe in a path and in \\includegraphics."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:60]


def _grid_name(number: int, group: comparison.Benchmark) -> str:
    return f"grid-{number}-{slug(group.methods[0].dataset)}"


def _manifest(output: Path) -> dict[str, str]:
    if not (path := output / MANIFEST).exists():
        return {}
    with unreadable(path, "delete it"):
        return json.loads(path.read_bytes())["files"]


def _is_as_written(digests: dict[str, str], path: Path) -> bool:
    return digests.get(path.name) == _digest(path)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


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
