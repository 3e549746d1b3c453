"""Score files to tables, figures and one self-contained page."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from sanet.errors import SanetError, join_names
from sanet.evaluation import comparison, figures
from sanet.evaluation.score_file import ALL_SCORES, SceneRow, ScoreFile
from sanet.evaluation.tables import Table
from sanet.io.writing import encode_text
from sanet.results.claims import claim_report
from sanet.results.records import read_kind

WORST_SCENES = 6


def report(
    scores: Sequence[ScoreFile | str | Path],
    output: str | Path,
    published: bool = False,
    overwrite: bool = False,
    *,
    methods: Mapping[str, str] | None = None,
    scenes: Sequence[str] = (),
    keep_scores: bool = False,
) -> Path:
    """Turn scores into tables, curves, picture grids and one page that holds them all.

    Parameters
    ----------
    scores : sequence of ScoreFile, str or Path
    output : str or Path
        The report's folder.
    published : bool
        Whether to add the paper's methods, on the data sets that have the paper's scene count.
    overwrite : bool
        Whether files may be replaced even if they are not our unchanged results.
    methods : mapping, optional
        The methods to show, in order, each with the name to show it by.
    scenes : sequence of str
        The grids' rows, as NAME or DATASET/NAME.
    keep_scores : bool
        Whether to write the score files too, into scores/.

    Returns
    -------
    Path
        The report's index.html.

    Raises
    ------
    SanetError
        If the scores mix conventions, a method or a scene is unknown, or a file is in the way.

    Examples
    --------
    >>> scores = sanet.evaluate_maps("maps/Theirs/shapes", "shapes/masks")
    >>> sanet.report([scores], "report").as_posix()
    'report/index.html'
    """
    output = Path(output)
    files = [each if isinstance(each, ScoreFile) else ScoreFile.load(each) for each in scores]
    files = _choose_methods(files, methods) if methods else files
    groups, order = comparison.group_benchmarks(files), list((methods or {}).values())
    rows = _choose_grid_rows(groups, scenes)
    keys = [key for key in ALL_SCORES if any(key in each.scores for each in files)]
    tables = {
        "table": comparison.tabulate_scores(groups, with_published=published, order=order),
        "all-scores": comparison.tabulate_scores(groups, keys, order=order),
        "intervals": comparison.tabulate_intervals(groups),
        "differences": comparison.tabulate_differences(groups),
    }
    names = ["index.html", *figures.name_files("curves")]
    names += [name for stem in tables for name in Table.file_names(stem)]
    names += name_grids([each.methods[0].dataset for each in groups])
    kept = {}
    if keep_scores:
        for number, each in enumerate(files, start=1):
            name = slugify(f"{number} {each.method} {each.dataset}")
            kept[f"scores/{name}.json"] = each.encode((output / "scores").resolve())
        # An earlier comparison's would pass for a part of this one.
        earlier = [path for path in output.glob("scores/*.json") if read_kind(path) == "report"]
        names += [*kept, *(f"scores/{path.name}" for path in earlier)]
    with claim_report(output, names, overwrite) as contents:
        contents |= kept | _encode(tables, groups, rows)
    return output / "index.html"


def _choose_methods(files: list[ScoreFile], methods: Mapping[str, str]) -> list[ScoreFile]:
    known = list(dict.fromkeys(each.method for each in files))
    if unknown := [method for method in methods if method not in known]:
        raise SanetError(
            f"no scores are of {join_names(unknown)}", f"choose among {join_names(known)}"
        )
    titles = dict.fromkeys(map(comparison.format_title, files))
    return [
        each.model_copy(update={"method": name})
        for title in titles
        for method, name in methods.items()
        for each in files
        if (comparison.format_title(each), each.method) == (title, method)
    ]


def _choose_grid_rows(
    groups: Sequence[comparison.Benchmark], scenes: Sequence[str]
) -> list[list[str]]:
    """For each benchmark, those of the scenes that it has."""
    known = [
        {
            form: row.name
            for row in first.scenes
            for form in (row.name, f"{first.dataset}/{row.name}")
        }
        for first in (group.methods[0] for group in groups)
    ]
    if unknown := [name for name in scenes if not any(name in each for each in known)]:
        raise SanetError(
            f"no data set has the scene {join_names(unknown)}", "give names without suffix"
        )
    return [[each[name] for name in scenes if name in each] for each in known]


def _encode(
    tables: dict[str, Table], groups: Sequence[comparison.Benchmark], rows: list[list[str]]
) -> dict[str, bytes]:
    """The report's files, by their names."""
    grids = encode_grids(groups, rows)
    files = grids | figures.encode_figure(figures.draw_curves(groups), "curves")
    for name, table in tables.items():
        files |= table.encode(name)
    page = Environment(loader=PackageLoader("sanet.evaluation"), autoescape=True)
    html = page.get_template("report.html").render(
        tables=tables,
        curves=_embed(files["curves.png"], "png"),
        grids=[_embed(grids[name], "png") for name in grids if name.endswith(".png")],
        groups=groups,
        worst_scenes=_find_worst_scenes,
    )
    return files | {"index.html": encode_text(html)}


def encode_grids(
    groups: Sequence[comparison.Benchmark], rows: Sequence[Sequence[str]] = ()
) -> dict[str, bytes]:
    """The picture grids' files, by their names."""
    files: dict[str, bytes] = {}
    for number, group in enumerate(groups, start=1):
        if figure := figures.draw_grid(group, rows[number - 1] if rows else ()):
            files |= figures.encode_figure(figure, _name_grid(number, group.methods[0].dataset))
    return files


def slugify(name: str) -> str:
    """A name that is safe in a path and in \\includegraphics."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:60]


def name_grids(datasets: Sequence[str]) -> list[str]:
    """The files that `encode_grids` may give for benchmarks of these names."""
    stems = (_name_grid(number, name) for number, name in enumerate(datasets, start=1))
    return [name for stem in stems for name in figures.name_files(stem)]


def _name_grid(number: int, dataset: str) -> str:
    return f"grid-{number}-{slugify(dataset)}"


def _find_worst_scenes(scores: ScoreFile) -> list[dict[str, Any]]:
    rows = sorted(scores.scenes, key=lambda row: row.s)[:WORST_SCENES]
    return [{"row": row, "pictures": _embed_pictures(row)} for row in rows]


def _embed_pictures(row: SceneRow) -> dict[str, str]:
    pictures = {}
    for role in ("image", "mask", "map"):
        if (pixels := figures.read_thumbnail(row, role)) is not None:
            content = io.BytesIO()
            Image.fromarray(pixels).save(content, "JPEG", quality=85)
            pictures[role] = _embed(content.getvalue(), "jpeg")
    return pictures


def _embed(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
