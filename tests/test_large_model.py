"""The large model does all that the default one does, and draws finer."""

import shutil

import numpy as np
import pytest
from scenes import read

import sanet
from benchmarks import walls
from benchmarks.stack_worth import scores
from sanet.io.masks import read_soft_mask
from sanet.models.files import find_model


@pytest.fixture(scope="module")
def large():
    return sanet.load("large")


def test_it_draws_plants_and_strands_better_than_the_default(model, large, shared):
    """Not GT21, of which it takes the blossoms alone: a limit that the docs state."""
    gains = []
    for name in ("GT03", "GT13", "GT25"):
        image = sanet.open_capture(shared / f"data/mattes/images/{name}.png").shown
        alpha = read_soft_mask(shared / f"data/mattes/alphas/{name}.png")
        gains.append(scores(large, image, alpha, [])[0] - scores(model, image, alpha, [])[0])
    assert np.mean(gains) > 0


def test_a_real_stack_adds_the_near_arm_and_keeps_the_watch(large, shared):
    saliency = large.predict(shared / "data/stacks/cave-watch").saliency
    height, width = saliency.shape
    places = (0.25, 0.75), (0.7, 0.9), (0.5, 0.3)
    found = [saliency[int(y * height), int(x * width)] > 0.5 for x, y in places]
    assert found == [True, True, False]


@pytest.mark.parametrize("kind", walls.KINDS)
def test_walls_and_fences_give_a_black_map(large, kind):
    assert large.predict(image=walls.wall(kind, 0)).mask().max() == 0


def test_a_click_keeps_one_of_its_subjects(command, shared):
    flowers = shared / "data/stacks/illum-flowers.gif"
    width, height = sanet.open_capture(flowers).size
    x, y = int(0.63 * width), int(0.64 * height)
    command("predict", flowers, "--model", "large", "--point", f"{x},{y}", "-o", "mask.png")
    mask = read("mask.png")
    assert (mask[y, x], mask[int(0.36 * height), int(0.38 * width)]) == (255, 0)


def test_fine_tuning_takes_its_architecture(large):
    assert sanet.load_recipe("finetune", ["start_from=large"]).model == large.card.architecture
    assert sanet.load_recipe("large").model == large.card.architecture


def test_a_run_of_the_same_name_is_never_mistaken_for_it(command, refusal, tmp_path):
    (tmp_path / "large").mkdir()
    shutil.copy(find_model("default", ".safetensors"), "large/model.safetensors")
    assert "write ./large for the run" in refusal("info", "large")
    assert command("info", "./large", "--json").lines[0]["name"] == "default"
