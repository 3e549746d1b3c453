"""The paper's network computes what the authors' does, on a stand-in for their checkpoint."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import sanet
from sanet.models.preprocess import prepare
from sanet.nn.paper.network import PaperConfig


@pytest.fixture(scope="module")
def checkpoint(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("parity") / "SANet_final.pth"
    subprocess.run([sys.executable, shared / "reference/make_checkpoint.py", path], check=True)
    return path


@pytest.fixture(scope="module")
def converted(checkpoint):
    sanet.convert(checkpoint, checkpoint.with_suffix(".safetensors"))
    return checkpoint.with_suffix(".safetensors")


def fused_logits(path, shared):
    """What the network answers when the predictor feeds it from the scene's files."""
    return sanet.load(path, "cpu").predict(shared / "data/stacks/lfsd-48").selection.logits


@pytest.mark.parametrize("suffix", [".safetensors", ".onnx"])
def test_logits_match_from_files(converted, shared, suffix):
    if suffix == ".onnx":
        sanet.export(converted, converted.with_suffix(suffix))
    expected = np.load(shared / "reference/expected_352.npz")["fused"].squeeze()
    assert np.abs(fused_logits(converted.with_suffix(suffix), shared) - expected).max() < 0.01


def test_all_outputs_and_losses_match(converted, shared):
    expected = np.load(shared / "reference/expected_128.npz")
    scene = sanet.open_scene(shared / "data/stacks/lfsd-48")
    inputs = prepare(scene.image.read(), scene.stack, PaperConfig(input_size=128).inputs)
    network, _ = sanet.nn.load_network(converted)
    with torch.no_grad():
        outputs = network(*(torch.from_numpy(array)[None] for array in inputs))
    mask = torch.zeros(1, 1, 128, 128)
    mask[..., 32:96, 40:104] = 1
    for logits, name in zip(outputs, ("fused", "image_side", "stack_side"), strict=True):
        assert np.abs(logits.numpy().squeeze() - expected[name].squeeze()).max() < 0.01
    losses = [sanet.nn.hybrid_loss(logits, mask).item() for logits in outputs]
    assert losses == pytest.approx(expected["losses"], abs=1e-4)
    assert sanet.nn.saliency_loss(outputs, mask).item() == pytest.approx(sum(losses))


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.module."])
def test_wrapped_keys_give_the_same_model(checkpoint, converted, command, tmp_path, prefix):
    tensors = {prefix + key: tensor for key, tensor in torch.load(checkpoint).items()}
    torch.save(tensors, checkpoint.name)
    command("convert", checkpoint.name, "-o", "same.safetensors")
    assert (tmp_path / "same.safetensors").read_bytes() == converted.read_bytes()


def test_tensors_that_do_not_fit_are_named(checkpoint, refusal, tmp_path):
    tensors = torch.load(checkpoint)
    tensors["extra"] = tensors.pop("agg.out_conv.bias")
    tensors["agg.out_conv.weight"] = torch.zeros(3)
    torch.save(tensors, "odd.pth")
    line = refusal("convert", "odd.pth", "-o", "odd.safetensors")
    assert "missing agg.out_conv.bias; surplus extra; misshapen agg.out_conv.weight" in line
    assert not (tmp_path / "odd.safetensors").exists()
