import csv
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from scenes import read, save, write_dataset

import sanet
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


def test_too_few_scenes_to_judge_by_are_refused(refusal, dataset):
    assert "give 16 or more" in refusal("train", "finetune", "--data", dataset, "-o", "run")
