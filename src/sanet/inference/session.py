"""What networks have made of one capture. It answers any number of prompts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

from sanet.inference.brush import Stroke, parse_strokes
from sanet.inference.clicks import Chooser
from sanet.inference.prediction import Prediction
from sanet.inference.prompt import Point, Prompt
from sanet.inference.selection import Selection
from sanet.models.segmenter import Segmenter
from sanet.models.settings import Finishing

CLICK_FINISHING = Finishing(enlarging="guided", snapping=True)


class Session:
    """What the network has made of one capture. `Model.encode` makes one.

    Attributes
    ----------
    capture : Capture

    Examples
    --------
    >>> session = sanet.load().encode(sanet.open_capture("sweep/"))
    >>> session.capture.name
    'sweep'
    """

    def __init__(self, automatic: Selection, load_segmenter: Callable[[], Segmenter]) -> None:
        self.capture = automatic.capture
        self._automatic, self._load_segmenter = automatic, load_segmenter
        # Strokes come one by one under the same prompt, whose matte is then kept.
        self._prompt, self._selection = Prompt(), automatic

    def predict(
        self,
        points: Iterable[Point] = (),
        exclude: Iterable[Point] = (),
        box: Sequence[float] | None = None,
        *,
        add: bool = False,
        strokes: Iterable[Stroke] = (),
    ) -> Prediction:
        """The subject that the model found; or the things that the places choose.

        Parameters
        ----------
        points : iterable of (x, y)
            The things there replace the subject. Places are in pixels of the upright image.
        exclude : iterable of (x, y)
            The things there are taken away.
        box : (left, top, right, bottom), optional
            The thing that fills it is chosen.
        add : bool
            Whether the chosen things join the subject, and do not replace it.
        strokes : iterable of Stroke
            They are painted last, over all else.

        Returns
        -------
        Prediction

        Raises
        ------
        SanetError
            If a place lies outside the image, or the network for clicks cannot be downloaded.

        Examples
        --------
        >>> session = sanet.load().encode(sanet.open_capture("sweep/"))
        >>> painted = session.predict(strokes=[sanet.Stroke([(10, 10)], radius=4)])
        >>> float(session.predict().saliency[10, 10]), float(painted.saliency[10, 10])
        (0.0, 1.0)
        """
        prompt = Prompt.of(points, exclude, box, add)
        if not prompt:
            return Prediction(self._automatic, parse_strokes(strokes))
        prompt.require_within(self.capture.name, self.capture.size)
        if prompt != self._prompt:
            logits, locate = self._chooser.choose(prompt), self._chooser.locate
            kept, excluded = list(map(locate, prompt.points)), list(map(locate, prompt.exclude))
            selection = Selection(self.capture, logits, CLICK_FINISHING, kept, excluded)
            self._prompt, self._selection = prompt, selection
        return Prediction(self._selection, parse_strokes(strokes))

    def prepare_clicks(self) -> None:
        """Do now what the first click would wait for: a second network's encoding of the image."""
        _ = self._chooser

    @cached_property
    def _chooser(self) -> Chooser:
        segmenter = self._load_segmenter()
        decode = partial(segmenter.decode, segmenter.encode(self.capture.shown_small))
        return Chooser(self._automatic.logits, decode, self.capture.size)
