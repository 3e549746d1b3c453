"""What released versions stored still opens. tools/write_released_files.py had them write it."""

import json
import re
import shutil
import tarfile
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pytest
import torch
from disk import contents
from programs import viewer
from scenes import read

import sanet

ARCHIVES = Path(__file__).parent / "released"
PLUGIN = Path(__file__).parent / "own_parts.py"
VERSIONS = "0.1.0", "0.2.0", "0.3.0"
MODELS = "compact.safetensors", "compact.onnx", "paper.safetensors"
SMALL = {"kind": "compact", "blocks": [0, 1], "width": 16, "input_size": 96, "context_depth": 2}
FIRST = SMALL | {"context_width": 128, "likeness": False, "draft": False, "revision": False}
SECOND = FIRST | {"context_width": 64, "likeness": True, "draft": True}
THIRD = SECOND | {"revision": True}
OWN_RECIPE = "run/recipe.toml"
STOPPED = [
    ("0.1.0", "compact", OWN_RECIPE, FIRST),
    ("0.1.0", "tuned", None, FIRST),
    ("0.2.0", "compact", None, SECOND),
    ("0.2.0", "compact", OWN_RECIPE, SECOND),
    ("0.2.0", "tuned", None, SECOND),
    ("0.3.0", "compact", None, THIRD),
    ("0.3.0", "joint", OWN_RECIPE, SECOND),
    ("0.3.0", "tied", None, {"kind": "tied", "width": 4, "input_size": 32}),
]
"""Runs that lack only their last step: a recipe, if not the one that began it, and the network.

"tuned" began from the default of its day. "compact" uses Muon from 0.2.0 on, and in 0.3.0 it is in
the second of two stages.
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder for each version, which tests only read."""
    root = tmp_path_factory.mktemp("released")
    for version in VERSIONS:
        with tarfile.open(ARCHIVES / f"{version}.tar.xz") as archive:
            for entry in archive:
                (path := root / version / entry.name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(entry).read())
    yield root
    shutil.rmtree(root)


def read_moments(folder, name):
    """By parameter's name, the sum of its first moment's absolute values when the run stopped."""
    return json.loads((folder / f"runs/{name}-moments.json").read_text())


def read_steps(run):
    """The step count of each parameter that the checkpoint's optimiser holds a state for."""
    checkpoint = torch.load(Path(run, "checkpoint.pt"))
    states = (
        checkpoint["optimiser"]["state"] if checkpoint["format"] < 4 else checkpoint["optimiser"]
    )
    return sorted(int(state["step"]) for state in states.values())


def copy_run(folder, name):
    """Copies it to run/, and returns the options that train it."""
    shutil.copytree(folder / "runs" / name, "run")
    return "--data", folder / "data", "-o", "run", "--plugin", PLUGIN


@pytest.mark.parametrize(
    ("version", "name"),
    [*((version, name) for version in VERSIONS for name in MODELS), ("0.3.0", "joint.safetensors")],
)
def test_model_predicts_what_it_did(released, version, name):
    folder = released / version
    model, image = sanet.load(folder / "models" / name, "cpu"), read(folder / "data/images/0.jpg")
    slices = np.stack([read(path) for path in sorted((folder / "data/stacks/0").iterdir())])
    capture = sanet.open_capture(image=image, stack=slices, align=False)
    predictions = model.predict(capture), model.predict(image=image)
    maps = [each.saliency[::4, ::4] for each in predictions]
    np.testing.assert_allclose(maps, np.load(folder / f"maps/{name}.npy"), atol=1e-3)


@pytest.mark.parametrize(("version", "name", "recipe", "meant"), STOPPED)
def test_stopped_run_resumes(command, released, version, name, recipe, meant):
    folder = released / version
    options = copy_run(folder, name)
    before = read_steps("run")
    epochs = json.loads(Path("run/run.json").read_text())["recipe"]["epochs"]

    outcome = command("train", recipe or folder / f"recipes/{name}.toml", *options)
    assert f"Resuming in epoch {epochs}, after step 1" in outcome.err
    assert sanet.load("run").card.architecture.model_dump(include=set(meant)) == meant
    # A fresh optimiser would count 1. Muon leaves its matrices' counts at 0.
    assert read_steps("run") == [count and count + 1 for count in before]
    assert len(read_steps("run")) == len(read_moments(folder, name))
    earlier = (folder / "runs" / name / "log.csv").read_text().splitlines()
    assert Path("run/log.csv").read_text().splitlines()[:-1] == earlier


@pytest.mark.parametrize(("version", "name"), dict.fromkeys(run[:2] for run in STOPPED))
def test_each_parameter_gets_its_own_moment_back(command, released, version, name, monkeypatch):
    # Without its last step, the run stores the state that it has restored.
    monkeypatch.setattr("sanet.training.loop.Loop._step", lambda *_: 0.0)
    folder = released / version
    command("train", folder / f"recipes/{name}.toml", *copy_run(folder, name))
    moments = {
        key: float(state.get("exp_avg", state.get("momentum")).abs().sum())
        for key, state in torch.load("run/checkpoint.pt")["optimiser"].items()
    }
    assert moments == pytest.approx(read_moments(folder, name), rel=1e-4, abs=1e-12)


def test_run_whose_recipe_had_an_ignored_key_resumes_without_it(command, released):
    options = copy_run(released / "0.3.0", "tied")
    record = json.loads(Path("run/run.json").read_text())
    record["recipe"]["data.leafy"] = 0.1
    Path("run/run.json").write_text(json.dumps(record))
    text = Path(OWN_RECIPE).read_text()
    assert "leafy = 0" in text
    Path(OWN_RECIPE).write_text(re.sub("leafy = .*", "leafy = 0.1", text))
    assert "Resuming" in command("train", OWN_RECIPE, *options).err


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_run_refuses_another_optimiser_than_it_had(refusal, released, version):
    folder = released / version
    arguments = "train", folder / "recipes/tuned.toml", *copy_run(folder, "tuned")
    assert "method was adamw" in refusal(*arguments, "--set", "optimiser.method=muon")


@pytest.mark.parametrize("version", VERSIONS)
def test_paper_run_differs_only_in_what_is_changed(refusal, released, version):
    folder = released / version
    arguments = "train", folder / "recipes/paper.toml", *copy_run(folder, "paper")
    assert "(seed was 0)" in refusal(*arguments, "--set", "seed=1")


def test_paper_run_without_a_checkpoint_is_carried_out(command, released):
    command("train", OWN_RECIPE, *copy_run(released / "0.1.0", "paper"))
    architecture = sanet.load("run").card.architecture
    assert (architecture.variant, architecture.backbone) == ("image-only", "resnet18")


@pytest.mark.parametrize("version", VERSIONS)
def test_score_file_opens_whole(released, version):
    folder = released / version
    stored = json.loads((folder / "scores.json").read_text())
    loaded = sanet.ScoreFile.load(folder / "scores.json").model_dump(exclude_none=True)
    for row in stored["scenes"]:
        row["files"] = {role: (folder / file).as_posix() for role, file in row["files"].items()}
    assert loaded == stored | {"format": loaded["format"]}


@pytest.mark.parametrize("version", VERSIONS)
def test_scores_are_comparable_with_new_ones(released, version):
    folder = released / version
    old = sanet.ScoreFile.load(folder / "scores.json")
    new = sanet.evaluate_maps(folder / "scores-maps", sanet.open_dataset(folder / "simulated"))
    assert old.scores == pytest.approx(new.scores)
    assert old.masks == (None if version in ("0.1.0", "0.2.0") else new.masks)


@pytest.mark.parametrize("version", VERSIONS)
def test_simulation_is_known_as_one_and_kept(command, refusal, released, version):
    folder = released / version
    shutil.copytree(folder / "simulated", "simulated")
    dataset, before = sanet.open_dataset("simulated"), contents("simulated")
    assert (len(dataset), dataset.notes) == (2, ("simulated stacks",))
    again = "simulate", folder / "data", "--list", folder / "two.txt", "-o", "simulated"
    assert "another simulation" in refusal(*again, "--slices", 3, "--overwrite")
    assert "--overwrite" in refusal(*again, "--slices", 2)
    assert contents("simulated") == before
    command(*again, "--slices", 2, "--overwrite")


def test_report_is_replaced_unless_it_was_edited(command, refusal, released):
    shutil.copytree(released / "0.3.0/report", "report")
    arguments = "report", released / "0.3.0/scores.json", "-o", "report"
    table = Path("report/table.csv")
    original = table.read_bytes()
    table.write_bytes(original + b"mine")
    assert "table.csv: has changed since sanet wrote it;" in refusal(*arguments)
    table.write_bytes(original)
    command(*arguments, "--method", "old=renamed")
    assert "renamed" in table.read_text()


@pytest.mark.parametrize(
    ("verb", "scene", "name"),
    [("predict", "images/0.jpg", "mask.png"), ("fuse", "stacks/0", "fusion.jpg")],
)
def test_picture_is_kept_as_it_may_hold_edits(
    command, refusal, quick_model, released, verb, scene, name
):
    shutil.copytree(released / "0.3.0/pictures", "pictures")
    before = contents("pictures")
    arguments = verb, released / "0.3.0/data" / scene, "-o", f"pictures/{name}"
    assert "comes from an earlier sanet" in refusal(*arguments)
    assert contents("pictures") == before
    command(*arguments, "--overwrite")


def test_pictures_are_not_taken_for_slices(released, tmp_path):
    for folder in ("data/stacks/0", "pictures"):
        shutil.copytree(released / "0.3.0" / folder, tmp_path, dirs_exist_ok=True)
    assert len(sanet.open_scene(tmp_path).stack) == 3


def test_viewer_keeps_drops_and_edits(released, tmp_path):
    """Edits are keyed by their files' absolute paths, so only the sample's can be tested."""
    shutil.copytree(released / "0.3.0/workspace", tmp_path / "workspace")
    (stored,) = (tmp_path / "workspace/edits").iterdir()
    edits = json.loads(stored.read_text())["edits"]
    with viewer(tmp_path, "--model", released / "0.3.0/models/compact.onnx") as address:

        def ask(method, path):
            with urlopen(Request(address + path, method=method), timeout=60) as answer:
                return json.load(answer)

        drops = {row["name"]: row["id"] for row in ask("GET", "scenes") if row["dropped"]}
        assert sorted(drops) == ["0", "1", "sweep"]
        assert len(ask("GET", f"scenes/{drops['sweep']}")["slices"]) == 3
        sample = ask("GET", f"scenes/{ask('POST', 'sample')[0]}")
    assert sample["edits"] == edits
    assert [index for index, each in enumerate(sample["slices"]) if not each["used"]] == [1]
