"""A model that takes ordinary pictures."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from sanet.capture.capture import Capture
from sanet.capture.opening import ImageSource, StackSource, open_capture
from sanet.capture.scene import Scene
from sanet.inference.clicks import Point
from sanet.inference.prediction import Prediction
from sanet.inference.session import Engine, Session, prepared
from sanet.models.files import find_model
from sanet.models.graph import OnnxEngine
from sanet.models.segmenter import Segmenter
from sanet.results.sources import digest_file


def load(
    model: str | Path = "default", device: str = "auto", backbones: str | Path | None = None
) -> "Model":
    """Open "default", "large", a model file, or a run's result.

    ONNX files run in onnxruntime, and so do the two shipped models unless `device` names a GPU;
    .safetensors files run in torch. `backbones` is a folder to use in place of the hub.
    """
    path = find_model_file(model, device)
    folder = Path(backbones) if backbones else None
    if path.suffix == ".onnx":
        return Model(OnnxEngine(path, device, folder), path, folder)
    from sanet.inference.torch_engine import TorchEngine

    return Model(TorchEngine(path, device, folder), path, folder)


def find_model_file(model: str | Path, device: str) -> Path:
    """The file that `load` opens."""
    return find_model(model, ".onnx" if device in ("auto", "cpu") else ".safetensors")


class Model:
    def __init__(self, engine: Engine, file: Path, backbones: Path | None = None) -> None:
        self.engine, self.card = engine, engine.card
        self.digest = digest_file(file)
        """Tells this model from any other, in the records of its results."""
        self.segmenter = cache(partial(Segmenter, backbones))

    def encode(self, capture: Capture) -> Session:
        """The costly part of a prediction, which a session then holds."""
        return Session(self.engine, self.segmenter, capture, prepared(capture, self.card.inputs))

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
        """Find the subject of a scene, or of an image (H, W, 3) and a stack (T, H, W, 3).

        The rest chooses the subject, as in `Session.predict`.
        """
        if isinstance(scene, Scene):
            scene = Capture(scene)
        if not isinstance(scene, Capture):
            scene = open_capture(scene, image=image, stack=stack)
        return self.encode(scene).predict(points, exclude, box, add=add)
