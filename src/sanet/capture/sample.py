"""The scene that ships with the package: a real photograph, swept by its measured depth."""

from pathlib import Path

import numpy as np

from sanet.capture.scene import Scene
from sanet.io.images import open_image
from sanet.io.masks import read_map
from sanet.io.picture import Picture, from_unit, to_unit
from sanet.simulation.lens import cut_layers, render

FOLDER = Path(__file__).parents[1] / "sample"
PHOTOGRAPH = FOLDER / "motorcycle.jpg"
CREDIT = "Motorcycle, from the Middlebury 2014 stereo data sets (Scharstein et al., GCPR 2014)"


def render_sample(slices: int = 8) -> Scene:
    image = open_image(PHOTOGRAPH)
    surfaces = cut_layers(to_unit(read_map(FOLDER / "motorcycle-disparity.png")))
    sweep = render(image.read(), surfaces, np.linspace(0.95, 0.05, slices), aperture=11)
    stack = [Picture.of(from_unit(light), f"slice {index}") for index, light in enumerate(sweep)]
    return Scene("motorcycle", image, stack, aligned=True)
