"""Pictures to network input: the same code for training and inference."""

import numpy as np

from sanet.io.images import resize
from sanet.io.picture import Floats, Pixels, Stack, spread_indices
from sanet.models.settings import Inputs

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def prepare(image: Pixels, stack: Stack, inputs: Inputs) -> tuple[Floats, Floats]:
    """The normalised image (3, S, S) and stack (3, T, s, s)."""
    side = inputs.image_size
    return normalise(resize(image, (side, side))), normalise(read_slices(stack, inputs))


def choose_slices(length: int, inputs: Inputs) -> list[int]:
    """Which slices of a stack the network sees, in order."""
    if length == 0 or (length <= inputs.slices and inputs.short_stack == "black"):
        return list(range(length))
    return spread_indices(length, inputs.slices)


def read_slices(stack: Stack, inputs: Inputs) -> Pixels:
    """uint8 (T, s, s, 3), black where there is no slice."""
    side = inputs.stack_size
    # Twice the size leaves the last step to the same filter as a full decoding.
    at_least = 2 * side if inputs.reduced_decoding else None
    chosen = choose_slices(len(stack), inputs)
    small = {index: resize(stack[index].read(at_least), (side, side)) for index in set(chosen)}
    slices = np.zeros((inputs.slices, side, side, 3), np.uint8)
    for position, index in enumerate(chosen):
        slices[position] = small[index]
    return slices


def normalise(pixels: Pixels) -> Floats:
    """uint8 (..., 3) to float32 (3, ...), by the ImageNet mean and deviation."""
    planes = np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")
    for plane, mean, deviation in zip(planes, MEAN, DEVIATION, strict=True):
        plane /= 255 * deviation
        plane -= mean / deviation
    return planes
