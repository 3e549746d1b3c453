import csv
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from scenes import write_dataset
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sanet
from sanet.nn.registry import list_parts

SMALL = ["--set", "model.input_size=32", "--set", "model.variant=image-only"]


def log_of(run):
    with Path(run, "log.csv").open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def assert_same_weights(one, other):
    tensors = [load_file(Path(run, "model.safetensors")) for run in (one, other)]
    torch.testing.assert_close(*tensors, atol=0, rtol=0)
    assert log_of(one) == log_of(other)


def test_run_holds_its_recipe_logs_and_model(command, refusal, dataset):
    arguments = "train", "tiny", "--data", dataset, "-o", "run"
    assert "left" in command(*arguments).err
    assert sanet.load_recipe("run/recipe.toml") == sanet.load_recipe("tiny")
    assert [row["epoch"] for row in log_of("run")] == [1, 2]
    board = EventAccumulator("run/tensorboard").Reload().Tags()
    assert "validation_s" in board["scalars"]
    assert board["images"]
    command("evaluate", "--data", dataset, "--model", "run", "-o", "scores.json")
    assert sanet.ScoreFile.load("scores.json").notes == ["10 scenes that the model was trained on"]
    command("report", "scores.json", "-o", "report")
    assert "10 scenes that the model was trained on" in Path("report/index.html").read_text()
    remarked = Path("run/recipe.toml").read_text() + "# My remark\n"
    Path("run/recipe.toml").write_text(remarked)
    assert "finished already" in command(*arguments).err
    assert Path("run/recipe.toml").read_text() == remarked
    Path("run/model.safetensors").write_bytes(b"pruned by its user")
    assert "model.safetensors: has changed" in refusal(*arguments)
    assert "epochs was 2" in refusal(*arguments, "--set", "epochs=1")
    Path("list.txt").write_text("\n".join("012345"))
    assert "the scenes differ" in refusal(*arguments, "--list", "list.txt")


def test_killed_run_resumes_to_the_same_weights(dataset, tmp_path):
    def start(name, *options):
        arguments = ["train", "tiny", *SMALL, "--data", dataset, "-o", tmp_path / name, *options]
        return subprocess.Popen([sys.executable, "-m", "sanet", *arguments, "--set", "epochs=5"])

    assert start("unbroken").wait() == 0
    checkpoint, places = tmp_path / "killed/checkpoint.pt", []

    def version():
        return checkpoint.exists() and checkpoint.stat().st_mtime_ns

    for saves, while_writing in ((1, False), (3, False), (2, True)):
        process = start("killed", "--checkpoint-seconds", "0")
        for _ in range(saves):
            seen = version()
            while version() == seen and process.poll() is None:
                time.sleep(0.002)
        unfinished = f".unfinished-{process.pid}-*.pt"
        while (
            while_writing and not any(checkpoint.parent.glob(unfinished)) and process.poll() is None
        ):
            time.sleep(0.002)
        process.kill()
        assert process.wait() < 0
        places.append(torch.load(checkpoint)["progress"]["batch"])
    assert start("killed").wait() == 0
    assert any(places), "no kill fell within an epoch"
    assert_same_weights(tmp_path / "unbroken", tmp_path / "killed")


def test_two_processes_count_each_validation_scene_once(dataset, tmp_path):
    settings = ["--set", "data.validation=0.3", "--set", "batch_size=4", "--set", "epochs=1"]
    arguments = ["train", "tiny", *SMALL, *settings, "--data", dataset, "-o", tmp_path]
    two = ["--devices", "2", "--device", "cpu"]
    subprocess.run([sys.executable, "-m", "sanet", *arguments, *two], check=True)
    (row,) = log_of(tmp_path)
    assert row["validation_scenes"] == 3
    assert sanet.load(tmp_path).card.scores["validation_s"] == round(row["validation_s"], 4)


def test_non_finite_loss_keeps_the_last_good_checkpoint(command, dataset, monkeypatch):
    factors, loss = iter([1, 1, np.nan]), sanet.nn.saliency_loss
    monkeypatch.setitem(list_parts("loss"), "hybrid", lambda *pair: loss(*pair) * next(factors))
    options = "--data", dataset, "--checkpoint-seconds", 0, "-o", "run"
    assert "non-finite" in command("train", "tiny", *SMALL, *options, status=1).err
    kept = torch.load("run/checkpoint.pt")
    assert kept["progress"]["batch"] == 2
    assert all(tensor.isfinite().all() for tensor in kept["network"].values())
    assert not Path("run/model.safetensors").exists()


def test_accumulation_and_mixed_precision(command, dataset):
    settings = "batch_size=4", "accumulate=2", "precision=bf16-mixed", "epochs=1"
    options = [word for setting in settings for word in ("--set", setting)]
    command("train", "tiny", *SMALL, *options, "--data", dataset, "-o", "run")
    kept = torch.load("run/checkpoint.pt")
    assert kept["optimiser"]["image_encoder.conv1.weight"]["step"] == 2
    assert kept["network"]["image_encoder.bn1.num_batches_tracked"] == 4


def test_default_model_can_be_fine_tuned(command, dataset, model):
    Path("mine.toml").write_text(
        'start_from = "default"\nepochs = 1\n[data]\nlimit = 3\nreframed = 1\n'
        "[optimiser]\nlearning_rate = 1e-5\n"
    )
    command("train", "mine.toml", "--data", dataset, "-o", "run")
    before = load_file(sanet.models.files.find_model("default", ".safetensors"))
    key = "head.fusion.output.weight"
    assert 0 < (load_file("run/model.safetensors")[key] - before[key]).abs().max() < 1e-3
    assert model.card.training_data in sanet.load("run").card.training_data


def test_drawn_split_is_saved_and_kept_out_of_the_test(command, dataset, tmp_path):
    write_dataset(tmp_path / "HFUT", 6, first=20)
    settings = "--set", "data.draw={HFUT-Lytro=4}", "--set", "epochs=1"
    command("train", "tiny", *SMALL, *settings, "--data", dataset, "HFUT", "-o", "run")
    command("evaluate", "--data", "HFUT", "--model", "run", "-o", "scores.json")
    scores = sanet.ScoreFile.load("scores.json")
    tested = [row.name for row in scores.scenes]
    parts = json.loads(Path("run/run.json").read_text())["scenes"]
    seen = {name for part in parts for name in part.values()}
    assert (len(tested), len(seen)) == (2, 14)
    assert seen.isdisjoint(tested)
    assert Path("run/HFUT-Lytro-test.txt").read_text().splitlines()[1:] == tested
    assert scores.notes == ["a drawn split, not the published one"]


def test_ladder_trains_once_and_writes_table_2(command, refusal, dataset, tmp_path):
    write_dataset(tmp_path / "unseen", 2, first=50)
    options = "--recipe", "tiny", "--set", "epochs=1", "--set", "model.input_size=32"
    arguments = "ablate", *options, "--variant", "B", "image-only", "--seeds", 2, "--data", dataset
    assert "are training scenes too" in refusal(*arguments, "--test", dataset, "-o", "runs")
    first = command(*arguments, "--test", "unseen", "-o", "runs")
    again = command(*arguments, "--test", "unseen", "-o", "runs")
    assert again.err.count("finished already") == 4
    assert first.out == again.out == Path("runs/table2.md").read_text()
    values = [
        sanet.ScoreFile.load(path).scores["s"] for path in Path("runs/B").rglob("unseen*.json")
    ]
    assert f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}" in first.out
    assert "LFSD (published)" in first.out
    assert Path("runs/grid-1-unseen.png").exists()
