"""The large model does all that the default one does, and draws finer."""

import shutil

import numpy as np
import pytest
from scenes import read

import sanet
from benchmarks.stack_worth import scores
from sanet.io.masks import read_soft_mask
from sanet.models.files import find_model
from sanet.nn.config import configure


@pytest.fixture(scope="module")
def large():
    return sanet.load("large")


def test_it_draws_plants_and_strands_better_than_the_default(model, large, shared):
    """Of those that it finds whole; test_shipped_models has the one that it does not."""
    gains = []
    for name in ("GT03", "GT13", "GT25"):
        image = sanet.open_capture(shared / f"data/mattes/images/{name}.png").shown
        alpha = read_soft_mask(shared / f"data/mattes/alphas/{name}.png")
        gains.append(scores(large, image, alpha, [])[0] - scores(model, image, alpha, [])[0])
    assert np.mean(gains) > 0


def test_a_click_keeps_one_of_its_subjects(command, shared):
    flowers = shared / "data/stacks/illum-flowers.gif"
    width, height = sanet.open_capture(flowers).size
    x, y = int(0.63 * width), int(0.64 * height)
    command("predict", flowers, "--model", "large", "--point", f"{x},{y}", "-o", "mask.png")
    mask = read("mask.png")
    assert (mask[y, x], mask[int(0.36 * height), int(0.38 * width)]) == (255, 0)


def test_fine_tuning_takes_its_architecture(large):
    assert sanet.load_recipe("finetune", ["start_from=large"]).model == configure(
        large.card.architecture
    )
    assert sanet.load_recipe("large").model == configure(large.card.architecture)


def test_a_run_of_the_same_name_is_never_mistaken_for_it(command, refusal, tmp_path):
    (tmp_path / "large").mkdir()
    shutil.copy(find_model("default", ".safetensors"), "large/model.safetensors")
    assert "write ./large for the run" in refusal("info", "large")
    assert command("info", "./large", "--json").lines[0]["name"] == "default"
