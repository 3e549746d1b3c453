"""A table, and its Markdown, CSV and LaTeX forms. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sanet.io.writing import encode_text
from sanet.progress import escape_controls

TITLES = {
    "adaptive_f": "adaptive F",
    "s": "S",
    "adaptive_e": "adaptive E",
    "mae": "MAE",
    "mean_f": "mean F",
    "max_f": "max F",
    "mean_e": "mean E",
    "max_e": "max E",
    "weighted_f": "weighted F",
}
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
}


@dataclass
class Number:
    """A table's cell that holds a score.

    Examples
    --------
    >>> sanet.Number.of(0.91849).text
    '0.918'
    """

    value: float
    text: str
    bold: bool = False

    @classmethod
    def of(cls, value: float) -> "Number":
        """With the three decimals that papers print."""
        return cls(value, f"{value:.3f}")


Cell = str | Number | None


@dataclass
class Table:
    """A table of scores, as `ablate` gives it.

    Examples
    --------
    >>> table = sanet.Table("Methods", [("", ["Name"])], [["Ours"]])
    >>> table.csv().split()
    ['Name', 'Ours']
    """

    caption: str
    groups: list[tuple[str, list[str]]]
    """Each group's title, which may be empty, and the titles of its columns."""
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    @property
    def headings(self) -> list[str]:
        """Each column's, with its group's title."""
        return [
            f"{title}: {name}" if title else name for title, names in self.groups for name in names
        ]

    @staticmethod
    def file_names(stem: str) -> list[str]:
        """The names of its three files."""
        return [f"{stem}.md", f"{stem}.csv", f"{stem}.tex"]

    def encode(self, stem: str) -> dict[str, bytes]:
        """Its three files, by their names."""
        texts = self.markdown(), self.csv(), self.latex()
        return dict(zip(self.file_names(stem), map(encode_text, texts), strict=True))

    def markdown(self) -> str:
        """As Markdown, with its caption and notes."""

        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", escape_controls(text))

        def format_cell(content: Cell) -> str:
            if isinstance(content, Number):
                return f"**{content.text}**" if content.bold else content.text
            return "-" if content is None else escape(content)

        rows = [
            map(escape, self.headings),
            ["---"] * len(self.headings),
            *(map(format_cell, row) for row in self.rows),
        ]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return "\n\n".join([escape(self.caption), grid, *map(escape, self.notes)]) + "\n"

    def csv(self) -> str:
        """As CSV, with one row of headings."""

        def format_cell(content: Cell) -> str:
            if isinstance(content, Number):
                return content.text
            # Spreadsheets would run it as a formula.
            return re.sub(r"^(?=\s*[=+\-@])", "'", content or "")

        text = io.StringIO()
        csv.writer(text).writerows(
            [map(format_cell, self.headings), *(map(format_cell, row) for row in self.rows)]
        )
        return text.getvalue()

    def latex(self) -> str:
        """As a LaTeX table, which needs booktabs and graphicx."""

        def escape(text: str) -> str:
            return "".join(_LATEX.get(character, character) for character in escape_controls(text))

        def format_cell(content: Cell) -> str:
            if isinstance(content, Number):
                text = escape(content.text)
                return rf"\textbf{{{text}}}" if content.bold else text
            return "--" if content is None else escape(content)

        spans, rules, column = [], "", 1
        for title, names in self.groups:
            spans.append(rf"\multicolumn{{{len(names)}}}{{c}}{{{escape(title)}}}")
            rules += rf"\cmidrule(lr){{{column}-{column + len(names) - 1}}}" if title else ""
            column += len(names)
        alignment = "".join(("c" if title else "l") * len(names) for title, names in self.groups)
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{escape(' '.join([self.caption, *self.notes]))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(spans) + rf" \\ {rules}",
            " & ".join(escape(name) for _, names in self.groups for name in names) + r" \\",
            r"\midrule",
            *(" & ".join(map(format_cell, row)) + r" \\" for row in self.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def mark_best(cells: Sequence[Cell], score: str) -> None:
    """Bold all that print as the best."""
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    best = (min if score == "mae" else max)((round(each.value, 3) for each in numbers), default=0)
    for number in numbers:
        number.bold = round(number.value, 3) == best
