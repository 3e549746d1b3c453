import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from scenes import save, scene

import sanet
from sanet.capture.sample import render_sample
from sanet.models import hub
from sanet.models.files import CARD_KEY, SHIPPED_NAMES, find_model, read_metadata

DEFAULT = find_model("default", ".safetensors")


@pytest.fixture
def photo(tmp_path):
    return save(tmp_path / "photo.png", scene()[0])


def rewritten(path, tensors=lambda tensors: tensors, **card):
    fields = json.loads(read_metadata(DEFAULT)[CARD_KEY]) | card
    changed = tensors(safetensors.torch.load_file(DEFAULT))
    safetensors.torch.save_file(changed, path, {CARD_KEY: json.dumps(fields)})
    return path


@pytest.mark.parametrize("name", SHIPPED_NAMES)
def test_shipped_files_are_one_model_but_for_rounding(name):
    in_onnx, in_torch = sanet.load(name), sanet.load(find_model(name, ".safetensors"), "cpu")
    assert in_torch.card == in_onnx.card
    maps = [each.predict(render_sample()).saliency for each in (in_onnx, in_torch)]
    assert np.abs(maps[0] - maps[1]).mean() < 0.004 < 0.2 < maps[0].mean()


def test_int8_needs_a_frozen_backbone(refusal):
    config = sanet.load_recipe("tiny", ["model.variant=B"]).model
    sanet.nn.save_network(config.build(), config.make_card("B"), "B.safetensors")
    assert "leave out --int8" in refusal("export", "B.safetensors", "--int8", "-o", "B.onnx")


def test_info_prints_the_card(command):
    assert "DUTS-TR" in command("info").out
    (card,) = command("info", "default", "--json").lines
    assert card["format"] == 4
    assert card["frozen_backbone"]["repository"] == "timm/vit_small_patch14_dinov2.lvd142m"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("defualt", None, "no such model"),
        ("model.onnx", b"not a model", "cannot be read"),
        ("model.safetensors", b"not a model", "cannot be read"),
        ("model.safetensors", safetensors.torch.save({"a": torch.ones(1)}), "no sanet model card"),
        ("model.pth", b"x", "run sanet convert"),
        ("model.txt", b"x", "neither .onnx nor .safetensors"),
    ],
    ids=range(6),
)
def test_wrong_model_is_refused(refusal, photo, name, content, cause):
    if content:
        Path(name).write_bytes(content)
    line = refusal("predict", photo, "--model", name, "-o", "mask.png")
    assert name in line
    assert cause in line
    assert not Path("mask.png").exists()


def test_missing_tensor_is_never_a_partial_load(tmp_path):
    path = rewritten(tmp_path / "a.safetensors", lambda tensors: dict(list(tensors.items())[1:]))
    with pytest.raises(sanet.SanetError, match="missing head"):
        sanet.load(path)


def test_later_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(sanet.SanetError, match="upgrade sanet"):
        sanet.load(rewritten(tmp_path / "a.safetensors", format=5))


class Trap:
    def __reduce__(self):
        return os.mkdir, ("executed",)


def test_pickled_objects_are_refused_unexecuted(refusal):
    torch.save({"weight": Trap()}, "trap.pth")
    assert "not opened" in refusal("convert", "trap.pth", "-o", "a.safetensors")
    assert not Path("executed").exists()


def test_export_writes_nothing_if_onnx_disagrees(refusal, monkeypatch, tmp_path):
    config = sanet.load_recipe("tiny", ["model.variant=B"]).model
    sanet.nn.save_network(config.build(), config.make_card("B"), "B.safetensors")
    monkeypatch.setattr(
        "sanet.nn.export.lower", lambda network: network.fusion.output.bias.data.add_(0.1)
    )
    assert "ONNX and torch differ by 0.1" in refusal("export", "B.safetensors", "-o", "B.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["B.safetensors"]


def test_backbone_comes_from_a_named_folder(command, refusal, photo, tmp_path):
    (tmp_path / "weights").mkdir()
    arguments = "predict", photo, "--backbones", "weights", "-o", "mask.png"
    assert "holds no backbone" in refusal(*arguments)
    file = tmp_path / "weights/model.safetensors"
    file.write_bytes(b"another file")
    assert "wrong checksum" in refusal(*arguments)
    file.unlink()
    file.symlink_to(hub.fetch(hub.BACKBONES["dinov2-small"]))
    command(*arguments)
    assert (tmp_path / "mask.png").exists()


def test_backbone_is_asked_for_by_commit_and_without_a_token(monkeypatch):
    file, asked = hub.BACKBONES["dinov2-small"], {}
    path = hub.fetch(file)
    monkeypatch.delenv("SANET_BACKBONES", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "nowhere")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **k: asked.update(k) or path)
    hub.fetch(file)
    assert (asked["token"], len(asked["revision"])) == (False, 40)


def test_offline_without_a_backbone_says_what_to_get(photo, tmp_path):
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "SANET_BACKBONES": ""}
    done = subprocess.run(
        [sys.executable, "-m", "sanet", "predict", photo, "-o", tmp_path / "mask.png"],
        env=os.environ | empty,
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "dinov2.lvd142m/resolve/4610ca1" in line
    assert "--backbones" in line


def test_base_install_works_without_torch(dataset, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from sanet.cli.main import main; main()"

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", program, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    assert run("evaluate", "--data", dataset, "-o", "scores.json").returncode == 0
    refused = run("train", "tiny", "--data", dataset, "-o", "run")
    assert refused.returncode == 1
    assert "install the train extra" in refused.stderr


def test_absent_device_is_refused(refusal, photo):
    assert "no device 'cuda:99'" in refusal("predict", photo, "--device", "cuda:99", "-o", "a.png")
