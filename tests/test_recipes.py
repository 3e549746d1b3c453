from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import scene

import sanet
from sanet.nn.config import configure
from sanet.training.augment import Geometry
from sanet.training.schedule import compute_learning_rate


def test_paper_recipe_is_the_papers():
    recipe = sanet.load_recipe("paper")
    assert (recipe.epochs, recipe.batch_size, recipe.optimiser.clip_value) == (210, 2, 0.5)
    rates = [
        compute_learning_rate(recipe.optimiser, range(210), epoch, [])
        for epoch in (0, 69.9, 70, 140, 209)
    ]
    assert rates == pytest.approx([1e-5, 1e-5, 1e-6, 1e-7, 1e-7])


def test_plateau_lowers_the_rate_by_a_tenth_when_the_loss_stalls():
    recipe = sanet.load_recipe("paper", ["optimiser.schedule=plateau"])
    assert compute_learning_rate(recipe.optimiser, range(210), 4, [3, 2, 2.1, 1.9]) == 1e-5
    assert compute_learning_rate(
        recipe.optimiser, range(210), 5, [3, 2, 2.1, 2.2, 2]
    ) == pytest.approx(0.9e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 3", "unknown key epoch; the nearest is epochs"),
        ("epochs = 1\nlearning_rate = 1", "the nearest is optimiser.learning_rate"),
        ("epochs = 1\n[optimizer]\nschedule = 'steps'", "the nearest is optimiser.schedule"),
        ("[model]\nepochs = 1", "unknown key model.epochs; the nearest is epochs"),
        ("epochs = 0", "epochs: Input should be greater than 0"),
        ("epochs = 1\n[model]\ninput_size = 100", "model.input_size"),
        ("epochs = 1\nprecision = 16", "precision: Input should be '32-true', 'bf16-mixed'"),
        ("epochs = 'many'", "epochs: Input should be a valid integer"),
        ("epochs = 1\n[model]\nkind = ['paper']", "; choose among compact, "),
        ("epochs = ", "line 1"),
    ],
)
def test_faulty_recipe_names_the_cause(refusal, dataset, text, cause):
    Path("mine.toml").write_text(text + "\n")
    assert cause in refusal("train", "mine.toml", "--data", dataset, "-o", "run")
    assert not Path("run").exists()


@pytest.mark.parametrize("key", ["data.leafy=0.1", "data.int8=true", "photograph_share=0.5"])
def test_key_of_another_task_is_refused(refusal, dataset, key):
    line = refusal("train", "tiny", "--set", key, "--data", dataset, "-o", "run")
    assert f"training the network paper has no use for {key.partition('=')[0]}" in line
    assert not Path("run").exists()


def test_key_of_another_task_may_stand_at_its_default():
    assert sanet.load_recipe("tiny", ["data.leafy=0"]) == sanet.load_recipe("tiny")


def test_finetune_takes_a_start_of_another_kind(tmp_path):
    config, path = (
        sanet.load_recipe("tiny", ["model.variant=image-only"]).model,
        tmp_path / "a.safetensors",
    )
    sanet.nn.save_network(config.build(), config.make_card("a"), path)
    assert sanet.load_recipe("finetune", [f"start_from={path}"]).model == config
    with pytest.raises(sanet.SanetError, match=r"no use for data\.mirrored"):
        sanet.load_recipe("finetune", [f"start_from={path}", "data.mirrored=true"])


def test_recipe_saved_on_windows_is_the_same(tmp_path):
    recipe = sanet.load_recipe("default")
    (tmp_path / "a.toml").write_text(recipe.as_toml(), encoding="utf-8-sig", newline="\r\n")
    assert sanet.load_recipe(tmp_path / "a.toml") == recipe


@given(st.integers(0, 1000))
def test_one_geometry_fits_pictures_of_any_size(seed):
    mask = scene(0, 200, 300, slices=1)[1]
    geometry = Geometry.draw((300, 200), np.random.default_rng(seed))
    large, small = (
        sanet.io.images.resize(geometry.apply(pixels), (60, 40)) > 127
        for pixels in (mask, mask[::2, ::2])
    )
    assert (large != small).mean() < 0.02


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_recipe_or_list_in_another_encoding_is_refused_as_such(refusal, dataset, encoding):
    Path("mine.toml").write_text("# Café\nepochs = 1\n", encoding=encoding)
    Path("scenes.txt").write_text("# Café\n1\n2\n", encoding=encoding)
    for arguments in (["mine.toml"], ["tiny", "--list", "scenes.txt"]):
        line = refusal("train", *arguments, "--data", dataset, "-o", "run")
        assert line.endswith("is not UTF-8 text, but perhaps UTF-16 or ANSI; save it as UTF-8")


def test_compact_alone_is_the_shipped_network(tmp_path, model):
    (tmp_path / "a.toml").write_text('epochs = 1\nmodel.kind = "compact"')
    assert sanet.load_recipe(tmp_path / "a.toml").model == configure(model.card.architecture)
