"""What every timed job is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from benchmarks.inputs import Inputs
from benchmarks.measuring import Reading, command

Item = TypeVar("Item")


@dataclass(frozen=True)
class Row:
    job: str
    input: str
    through: str
    reading: Reading
    rivals: dict[str, float] = field(default_factory=dict)
    """The seconds that other programs take for the same work."""

    def cells(self, y: float) -> list[str]:
        seconds, peak = self.reading
        rivals = (
            f"{name}: {time / seconds:.1f} times as long" for name, time in self.rivals.items()
        )
        figures = f"{seconds:.2f}", f"{seconds / y:.2f}", f"{peak:,.0f}"
        return [self.job, self.input, self.through, *figures, "; ".join(rivals)]


Rows = Iterator[Row]


@dataclass(frozen=True)
class Bench:
    inputs: Inputs
    scene: Path
    smoke: bool = False
    """Whether only to show that all runs: once, and on the smallest input."""
    earlier: Path | None = None
    """The `src` folder of another version of sanet."""
    shinestacker: Path | None = None
    """A Python that has it."""

    def sizes(self, *sizes: Item) -> Sequence[Item]:
        return sizes[: 1 if self.smoke else None]

    def times(self, count: int) -> int:
        return 1 if self.smoke else count

    def output(self, name: str) -> Path:
        return self.inputs.folder / "out" / name

    def command(self, job: str, input: str, *arguments: object) -> Row:
        return Row(job, input, "Command", command(*arguments))
