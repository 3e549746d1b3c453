"""Run .onnx files in onnxruntime."""

import json
import os
from pathlib import Path

from safetensors.numpy import load_file

from sanet.errors import SanetError, blame_file
from sanet.io.picture import Floats
from sanet.models import hub
from sanet.models.files import BORROWED_KEY, REMEDY, parse_card, read_metadata

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class Graph:
    """An .onnx file, and the file of others' `weights` if it leaves those out."""

    def __init__(
        self, path: Path, metadata: dict[str, str], weights: Path | None, threads: int = 0
    ) -> None:
        """0 `threads` are as many as there are cores."""
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = threads
        # Spinning threads would take a core from the decoding between scenes.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with blame_file(path, REMEDY):
            if weights:
                tensors, borrowed = load_file(weights), json.loads(metadata[BORROWED_KEY])
                wrap = onnxruntime.OrtValue.ortvalue_from_numpy
                # onnxruntime does not keep the values alive.
                self._borrowed = [wrap(tensors[key]) for key in borrowed.values()]
                options.add_external_initializers(list(borrowed), self._borrowed)
            self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def __call__(self, **arrays: Floats) -> dict[str, Floats]:
        feed = {entry.name: arrays[entry.name] for entry in self.session.get_inputs()}
        names = [entry.name for entry in self.session.get_outputs()]
        return dict(zip(names, self.session.run(names, feed), strict=True))


class OnnxEngine:
    def __init__(self, path: Path, device: str = "auto") -> None:
        if device not in ("auto", "cpu"):
            raise SanetError(
                f"{path}: ONNX models run on the CPU", f"for {device}, give the .safetensors"
            )
        metadata = read_metadata(path)
        self.card = parse_card(metadata, path)
        backbone = self.card.frozen_backbone
        self.graph = Graph(path, metadata, hub.fetch(backbone) if backbone else None)

    def __call__(self, image: Floats, stack: Floats) -> Floats:
        """Prepared inputs to the fused logits (h, w)."""
        return self.graph(image=image[None], stack=stack[None])["logits"][0, 0]
