from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import scene

import sanet
from sanet.training.augment import Geometry
from sanet.training.schedule import learning_rate


def test_paper_recipe_is_the_papers():
    recipe = sanet.load_recipe("paper")
    assert (recipe.epochs, recipe.batch_size, recipe.optimiser.clip_value) == (210, 2, 0.5)
    rates = [learning_rate(recipe, epoch, []) for epoch in (0, 69.9, 70, 140, 209)]
    assert rates == pytest.approx([1e-5, 1e-5, 1e-6, 1e-7, 1e-7])


def test_plateau_lowers_the_rate_by_a_tenth_when_the_loss_stalls():
    recipe = sanet.load_recipe("paper", ["optimiser.schedule=plateau"])
    assert learning_rate(recipe, 4, [3, 2, 2.1, 1.9]) == 1e-5
    assert learning_rate(recipe, 5, [3, 2, 2.1, 2.2, 2]) == pytest.approx(0.9e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 3", "unknown key epoch; the nearest is epochs"),
        ("epochs = 1\nlearning_rate = 1", "the nearest is optimiser.learning_rate"),
        ("epochs = 1\n[optimizer]\nschedule = 'steps'", "the nearest is optimiser.schedule"),
        ("epochs = 0", "epochs: Input should be greater than 0"),
        ("epochs = 1\n[model]\ninput_size = 100", "model.input_size"),
        ("epochs = 1\nprecision = 16", "precision: Input should be '32-true', 'bf16-mixed'"),
        ("epochs = 'many'", "epochs: Input should be a valid integer"),
        ("epochs = 1\n[model]\nkind = ['paper']", "model.kind: choose paper or compact"),
        ("epochs = ", "line 1"),
    ],
)
def test_faulty_recipe_names_the_cause(refusal, dataset, text, cause):
    Path("mine.toml").write_text(text + "\n")
    assert cause in refusal("train", "mine.toml", "--data", dataset, "-o", "run")
    assert not Path("run").exists()


def test_recipe_saved_on_windows_is_the_same(tmp_path):
    recipe = sanet.load_recipe("default")
    (tmp_path / "a.toml").write_text(recipe.as_toml(), encoding="utf-8-sig", newline="\r\n")
    assert sanet.load_recipe(tmp_path / "a.toml") == recipe


@given(st.integers(0, 1000))
def test_one_geometry_fits_pictures_of_any_size(seed):
    mask = scene(0, 200, 300, slices=1)[1]
    geometry = Geometry.draw((300, 200), np.random.default_rng(seed))
    large, small = (
        sanet.io.images.resized(geometry.apply(pixels), (60, 40)) > 127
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
    assert sanet.load_recipe(tmp_path / "a.toml").model == model.card.architecture
