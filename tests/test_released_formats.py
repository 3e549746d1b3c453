"""What version 0.1.0 stored still opens. Its files are rebuilt here, value for value."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from scenes import scene

import sanet
from sanet.models import hub
from sanet.models.families import Compact
from sanet.nn import storage

ARCHITECTURE = {"kind": "compact", "blocks": [0, 1], "width": 32, "input_size": 64}
CARD = {
    "format": 1,
    "name": "mine",
    "architecture": ARCHITECTURE,
    "inputs": {"image_size": 64, "stack_size": 32, "short_stack": "repeat"},
    "frozen_backbone": hub.BACKBONES["dinov2-small"].model_dump(),
}
PREDICTED = [
    [0.5719, 0.5719, 0.5772, 0.5565],
    [0.5788, 0.5843, 0.5957, 0.5747],
    [0.5534, 0.5869, 0.5842, 0.5694],
]
"""By version 0.1.0 from that model, at every sixteenth pixel."""
LATER_KEYS = (
    "model.context_width",
    "model.context_depth",
    "model.likeness",
    "model.draft",
    "data.mirrored",
    "optimiser.method",
)


def named_values(key, like):
    values = np.random.default_rng(zlib.crc32(key.encode())).uniform(-1, 1, like.shape)
    if like.ndim > 1:
        return torch.tensor(values * (3 / like[0].numel()) ** 0.5).to(like.dtype)
    return torch.tensor(values / 10 + key.endswith(("weight", "running_var"))).to(like.dtype)


@pytest.fixture
def stored_model(tmp_path):
    network = Compact(**ARCHITECTURE).build()
    tensors = {key: named_values(key, like) for key, like in storage.own_tensors(network).items()}
    path = tmp_path / "mine.safetensors"
    safetensors.torch.save_file(tensors, path, {"sanet.card": json.dumps(CARD)})
    return path


def test_model_predicts_what_it_did(stored_model):
    image, _, slices = scene()
    saliency = sanet.load(stored_model).predict(image=image, stack=slices).saliency
    np.testing.assert_allclose(saliency[8::16, 8::16], PREDICTED, atol=1e-3)


def test_run_that_tuned_the_default_of_its_day_resumes(
    command, refusal, dataset, stored_model, monkeypatch, one_epoch
):
    Path("mine.toml").write_text('start_from = "default"\nepochs = 2\n[model]\nkind = "compact"\n')
    arguments = "train", "mine.toml", "--data", dataset, "--set", "model.input_size=64", "-o", "run"
    with monkeypatch.context() as earlier, one_epoch():
        stored_model.rename("default.safetensors")
        earlier.setattr("sanet.models.files.SHIPPED", Path.cwd())
        command(*arguments, status=1)
    record = json.loads(Path("run/run.json").read_text()) | {"format": 1}
    for key in LATER_KEYS:
        del record["recipe"][key]
    Path("run/run.json").write_text(json.dumps(record))

    assert "method was adamw" in refusal(*arguments, "--set", "optimiser.method=muon")
    assert "Resuming in epoch 2" in command(*arguments).err
    assert sanet.load("run").card.architecture == Compact(**ARCHITECTURE)
