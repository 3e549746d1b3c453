import csv
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from scenes import read, save, write_dataset

import sanet
from sanet.models import hub
from sanet.models.files import find_model

START = find_model("default", ".safetensors")
SMALL = "--set", "model.input_size=64", "--set", "data.mirrored=false"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Here the wall is the subject, which the default model cannot know."""
    root = write_dataset(tmp_path_factory.mktemp("data") / "walls", 16)
    for path in (root / "masks").iterdir():
        save(path, 255 - read(path))
    return root


def test_tuning_reports_its_gain_and_takes_more_epochs(command, scenes):
    arguments = (
        "train",
        "finetune",
        *SMALL,
        "--set",
        "optimiser.learning_rate=2e-3",
        "--data",
        scenes,
    )
    said = command(*arguments, "--set", "epochs=3", "-o", "run").err
    assert "Before and after, on 8 validation scenes" in said
    before, _, after = said.partition("with stacks: S ")[2].partition(",")[0].split()
    assert float(after) == sanet.load("run").card.scores["validation_s"] > float(before) + 0.05
    key = "head.detail.1.running_mean"
    assert torch.equal(load_file("run/model.safetensors")[key], load_file(START)[key])

    assert "Resuming in epoch 4" in command(*arguments, "--set", "epochs=4", "-o", "run").err
    with Path("run/log.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["epoch"] for row in rows] == ["1", "2", "3", "4"]


def test_harmful_tuning_hands_back_the_start(command, tmp_path):
    data = write_dataset(tmp_path / "shapes", 16)
    rash = "--set", "optimiser.learning_rate=0.1", "--set", "epochs=1"
    said = command("train", "finetune", *SMALL, *rash, "--data", data, "-o", "run").err
    assert "No epoch did better" in said
    result = load_file("run/model.safetensors")
    assert all(torch.equal(result[key], tensor) for key, tensor in load_file(START).items())


def test_ladder_trains_and_scores_with_a_named_folder_of_backbones(command, scenes, monkeypatch):
    Path("weights").mkdir()
    Path("weights/model.safetensors").symlink_to(hub.fetch(hub.BACKBONES["dinov2-small"]))
    monkeypatch.delenv("SANET_BACKBONES", raising=False)
    monkeypatch.setattr(hub, "_download", lambda file: pytest.fail(f"asked the hub for {file}"))
    recipe = sanet.load_recipe(
        "finetune", ["model.input_size=64", "data.mirrored=false", "epochs=1"]
    )
    test = sanet.open_dataset(write_dataset(Path("unseen"), 1, first=50))
    machine = sanet.Machine(backbones=Path("weights"))
    sanet.ablate(recipe, [sanet.open_dataset(scenes)], [test], "runs", ["base"], 1, machine)
    shutil.rmtree("runs/base/seed-0/scores")
    options = (
        *SMALL,
        "--set",
        "epochs=1",
        "--variant",
        "base",
        "--seeds",
        1,
        "--backbones",
        "weights",
    )
    command(
        "ablate",
        "--recipe",
        "finetune",
        *options,
        "--data",
        scenes,
        "--test",
        "unseen",
        "-o",
        "runs",
    )
    assert len(list(Path("runs").rglob("unseen*.json"))) == 1


def test_too_few_scenes_to_judge_by_are_refused(refusal, dataset):
    assert "give 16 or more" in refusal("train", "finetune", "--data", dataset, "-o", "run")
