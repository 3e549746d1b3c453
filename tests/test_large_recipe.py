"""A head moves onto another backbone, which then runs in 8 bits."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from scenes import scene

import sanet
from sanet.models.preprocess import normalise
from sanet.nn.config import configure
from sanet.training.compact.encoder import Encoder
from sanet.training.splits import split_scenes

SMALL = ["model.input_size=64", "batch_size=2", "epochs=2", "data.validation=0.2", "data.share=1"]


def test_recipe_takes_the_default_head_but_keeps_its_backbone_and_size():
    large, default = sanet.load_recipe("large").model, configure(sanet.load().card.architecture)
    assert large == default.model_copy(update={"backbone": "dinov2-base", "input_size": 512})


def test_a_share_of_the_scenes_leaves_validation_whole(dataset):
    whole, half = (
        split_scenes([sanet.open_dataset(dataset)], sanet.load_recipe("large", [*SMALL, share]))
        for share in ("data.share=1", "data.share=0.5")
    )
    assert half.validation == whole.validation
    assert 2 * len(half.training) == len(whole.training)


def test_8_bits_spare_the_layers_that_they_would_ruin():
    recipe = sanet.load_recipe("large", ["model.input_size=256", "model.blocks=[8]"])
    backbone, image = recipe.model.build().backbone, normalise(scene(1, 256, 256)[0])
    rounded = Encoder(recipe.model, recipe, sanet.Machine("cpu")).encode(image)
    exact = backbone(torch.from_numpy(image)[None])[0].numpy()
    assert 0.01 < np.linalg.norm(rounded - exact) / np.linalg.norm(exact) < 0.2


def test_moved_head_starts_where_it_left_off(dataset, tmp_path, one_epoch):
    def starting_s(name, *changes):
        recipe = sanet.load_recipe("large", [*SMALL, "data.int8=false", *changes])
        with one_epoch(), pytest.raises(sanet.SanetError, match="stopped"):
            sanet.train(recipe, [sanet.open_dataset(dataset)], tmp_path / name)
        return torch.load(tmp_path / name / "checkpoint.pt")["progress"]["start"]["validation_s"]

    assert starting_s("moved") == pytest.approx(
        starting_s("left", "model.backbone=dinov2-small"), abs=0.1
    )


def test_training_may_be_at_a_smaller_size_than_validation_and_the_result(dataset, tmp_path):
    changes = "model.input_size=96", "data.training_size=64", "model.backbone=dinov2-small"
    recipe = sanet.load_recipe("large", [*SMALL, "data.int8=false", *changes])
    model = sanet.load(sanet.train(recipe, [sanet.open_dataset(dataset)], tmp_path))
    cells = [len(load_file(path)["levels"]) for path in tmp_path.glob("cache/original-*")]
    assert sorted(cells) == [64 // 16] * 8 + [96 // 16] * 2
    assert model.card.inputs.image_size == 96
