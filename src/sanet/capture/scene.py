"""What was captured, as its headers tell it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sanet.io.picture import Picture, Stack


@dataclass(frozen=True)
class Scene:
    """An all-in-focus image, a focal stack or a grid of views, or an image with either.

    `open_scene` makes one. It holds pictures that are not yet decoded.

    Examples
    --------
    >>> sanet.open_scene("sweep/").stack[0].size
    (128, 96)
    """

    name: str
    image: Picture | None = None
    stack: Stack = ()
    views: Sequence[Stack] = ()
    """Rows of a light field's views, which stand in for the stack."""
    aligned: bool = False
    """Whether the slices are to be taken as sharing the image's frame."""
    trusted: bool = False
    """Whether a data set, or a stated grid, says that its pictures belong together."""
    files: tuple[Path, ...] = ()
    """Those that it is read from."""

    @property
    def in_frame(self) -> bool:
        """Whether its slices need no aligning. Views refocus in their centre view's frame."""
        return self.aligned or bool(self.views and not self.image)

    @property
    def photograph(self) -> Picture | None:
        """The all-in-focus picture that it came with: its image, or else its centre view."""
        if self.image or not self.views:
            return self.image
        return self.views[len(self.views) // 2][len(self.views[0]) // 2]

    @property
    def middle(self) -> Picture:
        """Its middle slice or view."""
        pictures = self.stack or [view for row in self.views for view in row]
        return pictures[len(pictures) // 2]
