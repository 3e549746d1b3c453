"""A model that takes ordinary pictures."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np

from sanet.capture.capture import Capture
from sanet.capture.opening import ImageSource, StackSource, open_capture
from sanet.capture.scene import Scene
from sanet.inference.prediction import Prediction
from sanet.inference.prompt import Point
from sanet.inference.selection import Selection
from sanet.inference.session import Session
from sanet.inference.zoom import refine_by_zooming
from sanet.io.picture import Floats
from sanet.models import hub
from sanet.models.card import Card
from sanet.models.files import find_model
from sanet.models.graph import OnnxEngine
from sanet.models.preprocess import DEVIATION, prepare
from sanet.models.segmenter import Segmenter
from sanet.models.settings import Finishing
from sanet.results.sources import digest_file

BLANK_RANGE = 2.02 / 255 / DEVIATION.min()
"""Just over two grey levels, as the network sees them. An image that spans no more is blank."""
NOTHING = np.full((8, 8), -100, np.float32)
"""The logits of a map that is exactly 0."""


class Engine(Protocol):
    """What runs a model file: onnxruntime or torch."""

    card: Card

    def __call__(self, image: Floats, stack: Floats) -> Floats:
        """Prepared inputs to the result's logits (h, w)."""


def load(
    model: str | Path = "default", device: str = "auto", backbones: str | Path | None = None
) -> "Model":
    """Open a model.

    Parameters
    ----------
    model : str or Path
        "default", "large", a model file, or a run's folder.
    device : str
        "auto", "cpu", "cuda", "cuda:N" or "mps". An .onnx file runs in onnxruntime on the CPU, and
        so do the shipped models unless this names a GPU. A .safetensors file runs in torch.
    backbones : str or Path, optional
        A folder that holds the pretrained backbones, in place of the Hugging Face hub.

    Returns
    -------
    Model

    Raises
    ------
    SanetError
        If the model, its backbone or the device cannot be had.

    Examples
    --------
    >>> sanet.load("default").card.name
    'default'
    """
    path = find_model_file(model, device)
    with hub.use_folder(backbones):
        if path.suffix == ".onnx":
            return Model(OnnxEngine(path, device), path)
        from sanet.inference.torch_engine import TorchEngine

        return Model(TorchEngine(path, device), path)


def find_model_file(model: str | Path, device: str) -> Path:
    """The file that `load` opens."""
    return find_model(model, ".onnx" if device in ("auto", "cpu") else ".safetensors")


class Model:
    """A network that takes ordinary pictures. `load` makes one.

    Attributes
    ----------
    card : Card
        What it is, and what it was trained on.
    digest : str
        The SHA-256 of its file, which tells it from any other in the records of its results.

    Examples
    --------
    >>> model = sanet.load()
    >>> model.card.inputs.image_size
    384
    """

    def __init__(self, engine: Engine, file: Path) -> None:
        self.engine, self.card = engine, engine.card
        self.digest = digest_file(file)
        self.backbones = hub.named_folder.get()
        self.load_segmenter = cache(partial(_load_segmenter, self.backbones))

    def prepare(self, capture: Capture) -> tuple[Floats, Floats]:
        """The normalised image (3, S, S) and stack (3, 12, s, s) that the network takes.

        This is all the decoding, aligning and fusing, which a batch does in another thread.
        """
        return prepare(capture.shown, capture.shown_stack, self.card.inputs)

    def encode(self, capture: Capture, prepared: tuple[Floats, Floats] | None = None) -> Session:
        """Do the costly part of a prediction, which a session then holds.

        Parameters
        ----------
        capture : Capture
        prepared : tuple of arrays, optional
            What `prepare` gave for this capture.

        Returns
        -------
        Session

        Raises
        ------
        SanetError
            If a picture cannot be decoded, or the slices show different scenes.

        Examples
        --------
        >>> session = sanet.load().encode(sanet.open_capture("sweep/"))
        >>> session.predict().status
        'subject'
        """
        image, stack = prepared or self.prepare(capture)
        if np.ptp(image, axis=(1, 2)).max() <= BLANK_RANGE:
            return Session(Selection(capture, NOTHING, Finishing()), self.load_segmenter)
        logits = self.engine(image, stack)
        if self.card.finishing.zoom_in:
            logits = refine_by_zooming(logits, capture, self.card.inputs, self.engine)
        return Session(Selection(capture, logits, self.card.finishing), self.load_segmenter)

    def predict(
        self,
        scene: str | os.PathLike[str] | Scene | Capture | None = None,
        *,
        image: ImageSource | None = None,
        stack: StackSource | None = None,
        points: Iterable[Point] = (),
        exclude: Iterable[Point] = (),
        box: Sequence[float] | None = None,
        add: bool = False,
    ) -> Prediction:
        """Find the subject of a scene, or of an image and a stack.

        Parameters
        ----------
        scene : path, Scene or Capture, optional
            A photograph, a stack file or a folder of slices.
        image, stack : path or array, optional
            In place of `scene`: RGB (H, W, 3) and (T, H, W, 3), of which either may be left out.
        points, exclude, box, add
            They choose the subject, as in `Session.predict`.

        Returns
        -------
        Prediction

        Raises
        ------
        SanetError
            If the scene cannot be read, or a place lies outside it.

        Examples
        --------
        >>> saliency = sanet.load().predict("sweep/").saliency
        >>> saliency.shape, saliency.dtype.name
        ((96, 128), 'float32')
        """
        if isinstance(scene, Scene):
            scene = Capture(scene)
        if not isinstance(scene, Capture):
            scene = open_capture(scene, image=image, stack=stack)
        return self.encode(scene).predict(points, exclude, box, add=add)


def _load_segmenter(backbones: Path | None) -> Segmenter:
    with hub.use_folder(backbones):
        return Segmenter()
