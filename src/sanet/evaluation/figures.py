"""Curves and picture grids."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

from sanet.evaluation.comparison import Benchmark
from sanet.evaluation.score_file import SceneRow
from sanet.io.images import fit_size, open_image, resize
from sanet.io.masks import read_map, read_mask
from sanet.io.picture import Pixels, thin_indices
from sanet.progress import escape_controls, log

GRID_SCENES = 6
THUMBNAIL_SIDE = 240


def draw_curves(groups: Sequence[Benchmark]) -> Figure:
    """F, E and precision-recall curves, one row a data set."""
    with _use_style(groups):
        figure = Figure((11, 3.2 * len(groups)), layout="constrained")
        names = list(dict.fromkeys(scores.method for group in groups for scores in group.methods))
        for group, axes in zip(groups, figure.subplots(len(groups), 3, squeeze=False), strict=True):
            for scores in group.methods:
                number, curves = names.index(scores.method), scores.curves
                line = {"color": f"C{number}", "linestyle": ("-", "--", ":")[number // 10 % 3]}
                axes[0].plot(range(255, -1, -1), curves["f"], **line)
                axes[1].plot(range(255, -1, -1), curves["e"], **line)
                axes[2].plot(curves["recall"], curves["precision"], **line)
            labels = ("Threshold", "F-measure"), ("Threshold", "E-measure"), ("Recall", "Precision")
            for panel, (across, up) in zip(axes, labels, strict=True):
                panel.set(xlabel=across, ylabel=up, xlim=(0, 1 if across == "Recall" else 255))
                panel.grid(alpha=0.3)
            axes[1].set_title(escape_controls(group.title))
            legend = [escape_controls(scores.method) for scores in group.methods]
            axes[2].legend(axes[2].lines, legend, loc="lower left", ncols=1 + len(legend) // 11)
    return figure


def draw_grid(group: Benchmark, scenes: Sequence[str] = ()) -> Figure | None:
    """Image, mask and each method's map, for `scenes` or else from the easiest to the hardest."""
    methods = [
        scores for scores in group.methods if all(_find_file(row, "map") for row in scores.scenes)
    ]
    if not methods:
        return None
    rows = [{row.name: row for row in scores.scenes} for scores in methods]
    ranked = sorted(rows[0], key=lambda name: -sum(method[name].s for method in rows))
    spread = [ranked[index] for index in thin_indices(len(ranked), GRID_SCENES)]
    names = list(dict.fromkeys(scenes)) or spread
    columns = []
    for title, role in (("Image", "image"), ("Ground truth", "mask")):
        if sources := [method for method in rows if _find_file(method[names[0]], role)]:
            columns.append((title, role, sources[0]))
    columns += [
        (scores.method, "map", source) for scores, source in zip(methods, rows, strict=True)
    ]
    with _use_style([group], names):
        figure = Figure((1.5 * len(columns) + 0.3, 1.25 * len(names) + 0.6), layout="constrained")
        figure.suptitle(escape_controls(group.title))
        for name, axes in zip(
            names, figure.subplots(len(names), len(columns), squeeze=False), strict=True
        ):
            axes[0].set_ylabel(escape_controls(name)[-18:], fontsize=7)
            for panel, (title, role, source) in zip(axes, columns, strict=True):
                if (pixels := read_thumbnail(source[name], role)) is not None:
                    panel.imshow(pixels, cmap="gray", vmin=0, vmax=255)
                panel.set(xticks=[], yticks=[])
                panel.set_title(_wrap(title) if name == names[0] else "", fontsize=8)
    return figure


def read_thumbnail(row: SceneRow, role: str) -> Pixels | None:
    """A small copy of a scene's image, mask or map, if the file is still there."""
    if not (path := _find_file(row, role)):
        return None
    if role == "image":
        pixels = open_image(path).read(THUMBNAIL_SIDE)
    else:
        pixels = read_mask(path) * np.uint8(255) if role == "mask" else read_map(path)
    return resize(pixels, fit_size((pixels.shape[1], pixels.shape[0]), THUMBNAIL_SIDE))


def name_files(stem: str) -> list[str]:
    return [f"{stem}.pdf", f"{stem}.svg", f"{stem}.png"]


def encode_figure(figure: Figure, stem: str) -> dict[str, bytes]:
    """Its PDF, SVG and PNG files, by their names."""
    files = {}
    # Publishers refuse Type 3 fonts.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name in name_files(stem):
            figure.savefig(file := io.BytesIO(), format=Path(name).suffix[1:], dpi=130)
            files[name] = file.getvalue()
    return files


def _use_style(
    groups: Sequence[Benchmark], names: Sequence[str] = ()
) -> AbstractContextManager[None]:
    """Names are never mathematics, and are set in fonts that have their characters."""
    texts = [text for group in groups for text in (group.title, *(s.method for s in group.methods))]
    fonts = _find_fonts(frozenset(escape_controls("".join([*texts, *names]))))
    return rc_context({"text.parse_math": False, "font.size": 9, "font.family": fonts})


@cache
def _find_fonts(characters: frozenset[str]) -> list[str]:
    fonts, lacking = [], set(characters)
    installed = [font for font in fontManager.ttflist if not font.name.startswith("Last Resort")]
    for font in sorted(installed, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        if lacking and font.weight == 400 and font.style == "normal":
            glyphs = FT2Font(font.fname).get_charmap()
            if found := {character for character in lacking if ord(character) in glyphs}:
                fonts.append(font.name)
                lacking -= found
    if lacking:
        missing = "".join(sorted(lacking))[:20]
        log.warning("No installed font has %s, so the figures show boxes in their place", missing)
    return fonts


def _wrap(title: str) -> str:
    """matplotlib's own wrapping reads a pair of dollar signs as mathematics."""
    return textwrap.fill(escape_controls(title), 22)


def _find_file(row: SceneRow, role: str) -> Path | None:
    path = Path(row.files.get(role, ""))
    return path if path.is_file() else None
