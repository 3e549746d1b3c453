"""Grids of views: one file each, or tiled in one image."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from sanet.errors import SanetError
from sanet.io.picture import Picture, Raster

Grid = tuple[int, int]
"""Rows, columns."""


def arrange_rows(views: Sequence[Picture], grid: Grid) -> list[list[Picture]]:
    """Views listed row by row, or one image that tiles them, as rows."""
    rows, columns = grid
    if len(views) == 1:
        return _split_tiles(views[0], grid)
    if len(views) != rows * columns:
        raise SanetError(
            f"{views[0].label}: {len(views)} views make no {rows}x{columns} grid",
            "correct the grid",
        )
    if odd := [view for view in views if view.size != views[0].size]:
        raise SanetError(f"{odd[0].label}: differs in size from the other views", "remove it")
    return [list(views[row * columns : (row + 1) * columns]) for row in range(rows)]


def _split_tiles(sheet: Picture, grid: Grid) -> list[list[Picture]]:
    (rows, columns), whole = grid, cache(sheet.decode)
    if sheet.size[0] % columns or sheet.size[1] % rows:
        raise SanetError(
            f"{sheet.label}: {sheet.size[0]} x {sheet.size[1]} pixels do not divide into "
            f"{rows}x{columns} views",
            "correct the grid",
        )
    width, height = sheet.size[0] // columns, sheet.size[1] // rows

    def tile(top: int, left: int, _: int | None) -> Raster:
        return whole(None).crop((left, top, left + width, top + height)).map(np.copy)

    return [
        [
            replace(sheet, size=(width, height), decode=partial(tile, row * height, column * width))
            for column in range(columns)
        ]
        for row in range(rows)
    ]
