"""What versions 0.1.0 and 0.2.0 stored still opens. It is rebuilt here, value for value."""

import json
import shutil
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
from sanet.training.recipe import recipe_of

FIRST = {"kind": "compact", "blocks": [0, 1], "width": 32, "input_size": 64}
ARCHITECTURES = {
    1: FIRST,
    2: FIRST | {"context_width": 64, "context_depth": 3, "likeness": True, "draft": True},
}
CARD = {
    "name": "mine",
    "inputs": {"image_size": 64, "stack_size": 32, "short_stack": "repeat"},
    "frozen_backbone": hub.BACKBONES["dinov2-small"].model_dump(),
}
PREDICTED = {
    1: [
        [0.5719, 0.5719, 0.5772, 0.5565],
        [0.5788, 0.5843, 0.5957, 0.5747],
        [0.5534, 0.5869, 0.5842, 0.5694],
    ],
    2: [
        [0.8469, 0.9468, 0.3084, 0.9667],
        [0.7253, 0.0588, 0.9339, 0.2288],
        [0.0831, 0.5724, 0.0153, 0.0189],
    ],
}
"""By the version of that format from that model, at every sixteenth pixel."""
KEYS_SINCE = {
    2: "model.context_width model.context_depth model.likeness model.draft "
    "data.mirrored optimiser.method",
    3: "photograph_share model.backbone model.revision data.close_up data.leafy data.patterned "
    "frozen_norm loss data.least_validation data.swept",
}


def meant(version):
    unsaid = {"context_width": 128, "context_depth": 2, "likeness": False, "draft": False}
    return Compact(**unsaid | ARCHITECTURES[version], revision=False)


def as_of_format(version):
    record = json.loads(Path("run/run.json").read_text()) | {"format": version}
    for key in " ".join(keys for since, keys in KEYS_SINCE.items() if since > version).split():
        del record["recipe"][key]
    Path("run/run.json").write_text(json.dumps(record))
    shutil.rmtree("run/.sanet")
    return record


def named_values(key, like):
    values = np.random.default_rng(zlib.crc32(key.encode())).uniform(-1, 1, like.shape)
    if like.ndim > 1:
        return torch.tensor(values * (3 / like[0].numel()) ** 0.5).to(like.dtype)
    return torch.tensor(values / 10 + key.endswith(("weight", "running_var"))).to(like.dtype)


@pytest.fixture(params=[1, 2])
def version(request):
    return request.param


@pytest.fixture
def stored_model(tmp_path, version):
    network = meant(version).build()
    tensors = {
        key: named_values(key, like) for key, like in storage.list_own_tensors(network).items()
    }
    path = tmp_path / "mine.safetensors"
    card = CARD | {"format": version, "architecture": ARCHITECTURES[version]}
    safetensors.torch.save_file(tensors, path, {"sanet.card": json.dumps(card)})
    return path


def test_model_predicts_what_it_did(stored_model, version):
    image, _, slices = scene()
    saliency = sanet.load(stored_model).predict(image=image, stack=slices).saliency
    np.testing.assert_allclose(saliency[8::16, 8::16], PREDICTED[version], atol=1e-3)


def test_parameters_keep_the_order_in_which_optimiser_states_hold_them():
    names = [key for key, _ in meant(2).build().head.named_parameters("head")]
    assert zlib.crc32(" ".join(names).encode()) == 3907333335


def test_score_file_of_format_1_opens_whole(dataset, tmp_path):
    scores = sanet.evaluate_maps(dataset / "masks", dataset / "masks")
    scores.save(path := tmp_path / "scores.json")
    whole, fields = sanet.ScoreFile.load(path), json.loads(path.read_text())
    del fields["masks"]
    path.write_text(json.dumps(fields | {"format": 1}))
    assert sanet.ScoreFile.load(path) == whole.model_copy(update={"masks": None})


def test_run_that_tuned_the_default_of_its_day_resumes(
    command, refusal, dataset, stored_model, version, monkeypatch, one_epoch
):
    Path("mine.toml").write_text('start_from = "default"\nepochs = 2\n[model]\nkind = "compact"\n')
    arguments = "train", "mine.toml", "--data", dataset, "--set", "model.input_size=64", "-o", "run"
    with monkeypatch.context() as earlier, one_epoch():
        stored_model.rename("default.safetensors")
        earlier.setattr("sanet.models.files.SHIPPED", Path.cwd())
        command(*arguments, status=1)
    as_of_format(version)

    assert "method was adamw" in refusal(*arguments, "--set", "optimiser.method=muon")
    assert "Resuming in epoch 2" in command(*arguments).err
    assert sanet.load("run").card.architecture == meant(version)


def test_compact_run_resumes_from_the_recipe_that_it_wrote(command, dataset, version, one_epoch):
    settings = {f"model.{key}": value for key, value in meant(version).model_dump().items()}
    recipe = recipe_of(settings | {"epochs": 2, "data.limit": 3}, "recipe")
    with one_epoch(), pytest.raises(sanet.SanetError):
        sanet.train(recipe, [sanet.open_dataset(dataset)], "run")
    record = as_of_format(version)
    Path("run/recipe.toml").write_text(
        "\n".join(f"{key} = {json.dumps(value)}" for key, value in record["recipe"].items())
    )
    assert "Resuming" in command("train", "run/recipe.toml", "--data", dataset, "-o", "run").err
    assert sanet.load("run").card.architecture == meant(version) != Compact(**FIRST)
