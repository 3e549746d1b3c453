"""A network's size and arithmetic."""

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from sanet.models.settings import Cost, Inputs


def count_cost(network: nn.Module, inputs: Inputs) -> Cost:
    """For one scene, in convolutions, matrix products and attention."""
    zeros = next(network.parameters()).new_zeros
    image = zeros(1, 3, inputs.image_size, inputs.image_size)
    stack = zeros(1, 3, inputs.slices, inputs.stack_size, inputs.stack_size)
    # The counter does not know the CPU's fused attention.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network.eval()(image, stack)
    parameters = sum(each.numel() for each in network.parameters())
    return Cost(parameters=parameters, flops=counter.get_total_flops())
