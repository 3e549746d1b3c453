import numpy as np
import own_parts  # noqa: F401
import pytest
import torch

import sanet
from sanet.nn import attention, storage
from sanet.nn.compact.network import CompactConfig
from sanet.nn.config import PluginConfig, configure
from sanet.nn.paper.network import PaperConfig

ARCHITECTURES = {
    variant: PaperConfig(variant=variant, backbone="resnet18", input_size=64)
    for variant in sanet.nn.VARIANTS
} | {
    "joint": CompactConfig(input_size=64, blocks=(0, 1), revision=False),
    "compact": CompactConfig(input_size=64, blocks=(0, 1)),
    "own network": PluginConfig(kind="tied", input_size=64),
    "own backbone": PaperConfig(backbone="pyramid", stack_backbone="resnet10t", input_size=64),
}


def random_inputs(architecture, batch):
    image, stack = architecture.inputs.image_size, architecture.inputs.stack_size
    return torch.randn(batch, 3, image, image), torch.randn(batch, 3, 12, stack, stack)


def parameter_count(variant):
    with torch.device("meta"):
        return sum(parameter.numel() for parameter in sanet.nn.SANet(variant).parameters())


def test_parameter_counts_are_the_papers():
    assert parameter_count("SA-Net") == 66_914_840
    assert parameter_count("F-SA") - parameter_count("SA-Net") == pytest.approx(1.3e6, rel=0.05)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_network_trains_saves_and_exports(name, tmp_path):
    torch.manual_seed(1)
    architecture, path = ARCHITECTURES[name], tmp_path / "model.safetensors"
    network = architecture.build()
    with torch.no_grad():
        # With two hidden units, a random start can leave a channel attention's ReLU shut.
        for layer in network.modules():
            if isinstance(layer, sanet.nn.layers.ChannelWeights):
                layer[0].weight.abs_()
    outputs = network(*random_inputs(architecture, 2))
    side = 32 if architecture.kind == "compact" else 64
    assert outputs[0].shape == (2, 1, side, side)
    if architecture.kind == "paper":
        deep = name in ("PF2", "SA-Net", "F-SA", "image-only", "own backbone")
        assert [logits.shape for logits in outputs] == [outputs[0].shape] * (3 if deep else 1)

    sanet.nn.saliency_loss(outputs, (torch.rand_like(outputs[0]) > 0.5).float()).backward()
    trained = {key: value for key, value in network.named_parameters() if value.requires_grad}
    trained.pop("network.spare", None)
    assert [key for key, value in trained.items() if not value.grad.any()] == []

    storage.save_network(network.eval(), architecture.make_card(name), path)
    loaded, card = storage.load_network(path)
    inputs = random_inputs(architecture, 1)
    assert configure(card.architecture) == architecture
    with torch.no_grad():
        expected = network(*inputs)[0]
        assert torch.equal(loaded(*inputs)[0], expected)

    if name in ("ME0", "ME", "SA1", "SA2", "PF1", "PF2"):
        return  # exporting is slow, and each of their layers is also B's or SA-Net's
    sanet.export(path, tmp_path / "model.onnx")
    exported = sanet.load(tmp_path / "model.onnx").engine(*(each[0].numpy() for each in inputs))
    assert np.abs(exported - expected[0, 0].numpy()).max() < 0.01


@pytest.mark.parametrize("name", ["resnet34", "resnet26d", "resnext50_32x4d"])
def test_other_resnets_inflate(name):
    config = PaperConfig(backbone=name, input_size=64)
    with torch.no_grad():
        assert config.build().eval()(*random_inputs(config, 1))[0].shape == (1, 1, 64, 64)


def test_inflated_encoder_starts_as_the_imagenet_one():
    network = ARCHITECTURES["SA-Net"].build(pretrained=True)
    flat = network.image_encoder.layer2[0].conv1.weight
    inflated = network.stack_encoder.resnet.layer2[0].conv1.weight
    assert torch.equal(inflated[:, :, 1], flat)
    assert not inflated[:, :, ::2].any()


@pytest.mark.parametrize("transposed", [False, True])
def test_attention_in_blocks_equals_the_whole(monkeypatch, transposed):
    torch.manual_seed(0)
    module = attention.CoAttention(16, transposed)
    features = torch.randn(2, 1, 16, 6, 6, requires_grad=True)

    def result_and_gradient():
        result = torch.cat(module(attention.Pair(*features)))
        return result, torch.autograd.grad(result.square().sum(), features)[0]

    whole = result_and_gradient()
    monkeypatch.setattr(attention, "AFFINITY_BLOCK", 36 * 5)
    torch.testing.assert_close(result_and_gradient(), whole, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("logit", [-100, 0, 100])
def test_loss_is_finite_on_an_empty_mask(dtype, logit):
    logits = torch.full((2, 1, 8, 8), logit, dtype=dtype, requires_grad=True)
    loss = sanet.nn.saliency_loss([logits], torch.zeros_like(logits))
    loss.backward()
    assert loss.isfinite()
    assert logits.grad.isfinite().all()
