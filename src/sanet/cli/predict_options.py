"""The options that only `predict` has."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sanet.cli.groups import DatasetOptions
from sanet.cli.options import parse_numbers
from sanet.defaults import MARGIN
from sanet.errors import SanetError

if TYPE_CHECKING:
    from sanet.batch.jobs import Job, Reading
    from sanet.batch.outputs import Cutout
    from sanet.inference.prompt import Prompt


@dataclass
class SceneOptions:
    scenes: Annotated[
        list[Path] | None,
        Argument(
            help="Photographs, stack files, folders of slices or views, or folders of those.",
            show_default=False,
        ),
    ] = None
    image: Annotated[Path | None, Option(help="One scene's all-in-focus image.")] = None
    stack: Annotated[Path | None, Option(help="One scene's stack: a folder or a file.")] = None
    data: Annotated[Path | None, Option(help="A data set, or a folder of single photographs.")] = (
        None
    )

    def find_jobs(self, dataset: DatasetOptions, reading: "Reading", output: Path) -> "list[Job]":
        from sanet.batch.discovery import find_jobs
        from sanet.batch.jobs import make_dataset_jobs, make_pair_job

        if [bool(self.scenes), bool(self.image or self.stack), bool(self.data)].count(True) != 1:
            raise SanetError("give scenes, or --image and --stack, or --data: one of the three")
        if not self.data and dataset != DatasetOptions():
            cause = "--split, --list, --images and --stacks describe a data set"
            raise SanetError(cause, "add --data")
        if reading.group and not self.scenes:
            raise SanetError("--group splits a folder of frames", "give that folder as the scene")
        if self.data:
            return make_dataset_jobs(dataset.open(self.data), reading)
        if self.scenes:
            return find_jobs(self.scenes, reading, [output])
        return [make_pair_job(self.image, self.stack, reading)]


@dataclass
class CutoutOptions:
    cutout: Annotated[
        bool, Option("--cutout", help="Also write the subject with transparency.")
    ] = False
    background: Annotated[
        str | None,
        Option(metavar="COLOUR|FILE|blur", help="Write the cut-out on this background."),
    ] = None
    crop: Annotated[bool, Option("--crop", help="Write the cut-out cropped to the subject.")] = (
        False
    )
    margin: Annotated[
        float, Option(min=0, max=1000, help="With --crop: in percent of the subject's longer side.")
    ] = MARGIN
    jpeg: Annotated[
        bool, Option("--jpeg", help="Write the cut-out as JPEG, which needs a background.")
    ] = False

    def parse(self) -> "Cutout | None":
        from sanet.batch.outputs import Cutout
        from sanet.inference.backgrounds import open_background

        behind = None if self.background is None else open_background(self.background)
        is_wanted = self.cutout or self.crop or self.jpeg or behind
        return Cutout(behind, self.crop, self.margin, self.jpeg) if is_wanted else None


@dataclass
class ClickOptions:
    points: Annotated[
        list[str] | None,
        Option("--point", metavar="X,Y", help="Select the thing at this pixel; repeat for more."),
    ] = None
    exclude: Annotated[
        list[str] | None, Option(metavar="X,Y", help="Leave out the thing at this pixel.")
    ] = None
    box: Annotated[
        str | None, Option(metavar="L,T,R,B", help="Select the thing that fills this box.")
    ] = None
    add: Annotated[bool, Option("--add", help="Add what is selected to the automatic subject.")] = (
        False
    )

    def parse(self) -> "Prompt":
        from sanet.inference.prompt import Prompt

        return Prompt(
            tuple(parse_numbers("--point", text, "X,Y") for text in self.points or ()),
            tuple(parse_numbers("--exclude", text, "X,Y") for text in self.exclude or ()),
            None if self.box is None else parse_numbers("--box", self.box, "LEFT,TOP,RIGHT,BOTTOM"),
            self.add,
        )
