"""One pass of a recipe's network. "Plain" is eager PyTorch in its default memory layout."""

from collections.abc import Callable

import torch

import sanet
from sanet.nn.layers import lay_out_channels_last
from sanet.training.end_to_end.task import WholeNetwork
from sanet.training.optimiser import build_optimiser


def forward(name: str, path: str) -> Callable[[], object]:
    """Plain. The network is also saved to `path`."""
    recipe = sanet.load_recipe(name)
    network, side = recipe.model.build(recipe.pretrained).eval(), recipe.model.input_size
    sanet.nn.save_network(network, recipe.model.make_card(name), path)
    inputs = torch.randn(1, 3, side, side), torch.randn(1, 3, 12, side, side)
    return torch.no_grad()(lambda: network(*inputs))


def step(name: str, device: str, way: str) -> Callable[[], float]:
    """Of training, without loading. The `way` is "plain", or ours in a recipe's precision."""
    recipe, ours, half = sanet.load_recipe(name), way != "plain", way == "bf16-mixed"
    side, torch.backends.cudnn.benchmark = recipe.model.input_size, ours
    image, stack = torch.randn(2, 3, side, side), torch.randn(2, 3, 12, side, side)
    inputs, mask = [image.to(device), stack.to(device)], (image[:, :1] > 0).float().to(device)
    module = recipe.model.build(recipe.pretrained).to(device)
    if ours:
        module = WholeNetwork(module)
        optimiser = build_optimiser(
            lay_out_channels_last(module).parameters(), recipe.optimiser, half
        )
    else:
        optimiser = torch.optim.Adam(module.parameters())

    def run() -> float:
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16, half):
            outputs = module(*inputs)
            loss = sanet.nn.saliency_loss(outputs, mask)
        loss.backward()
        torch.nn.utils.clip_grad_value_(module.parameters(), 0.5)
        optimiser.step()
        return loss.item()

    return run
