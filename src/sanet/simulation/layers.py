"""What drawn scenes are made of: layers with an opacity, and random colours and patches."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sanet.io.picture import Floats
from sanet.optics.defocus import blur_by_disc
from sanet.simulation.staging import draw_bumps


def pick_log(least: float, most: float, random: Generator) -> float:
    """A number that is as likely in each octave."""
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


class Layer(NamedTuple):
    colour: Floats
    """float32 (S, S, 3) in 0..1, already multiplied by the opacity."""
    alpha: Floats
    """float32 (S, S) in 0..1."""

    @classmethod
    def of(cls, colour: Floats, alpha: Floats) -> "Layer":
        return cls(colour * to_three(alpha), alpha)

    def lay_over(self, behind: "Layer") -> "Layer":
        return Layer(self.cover(behind.colour), self.alpha + (1 - self.alpha) * behind.alpha)

    def cover(self, background: Floats) -> Floats:
        return self.colour + to_three(1 - self.alpha) * background

    def mix_light(self, background: Floats, gamma: float) -> Floats:
        """As `cover`, but colours mix as their powers of `gamma`, as they do in a camera."""
        own = cv2.pow((self.colour / to_three(self.alpha + 1e-6)).clip(1e-4, 1), gamma)
        behind = cv2.pow(background.clip(1e-4, 1), gamma)
        return cv2.pow(blend(behind, own, self.alpha.clip(0, 1)), 1 / gamma)

    def soften(self, sigma: float) -> "Layer":
        return Layer(*(cv2.GaussianBlur(each, (0, 0), sigma) for each in self))

    def defocus(self, radius: float, share: Floats) -> "Layer":
        """Blurred where `share` (S, S) is 1."""
        return Layer(*(blend(each, blur_by_disc(each, radius), share) for each in self))


def draw_patches(side: int, random: Generator, cells: int = 4) -> Floats:
    """(S, S): 1 in some broad places, and 0 in others."""
    return np.clip(3 * draw_bumps((side, side), random, cells) + random.uniform(-0.5, 1.5), 0, 1)


def pick_colour(random: Generator) -> Floats:
    """A grey from black to white, an earthy colour, or anything, such as a green screen's."""
    grey = np.clip(random.uniform(-0.15, 1.15), 0.02, 0.98) * random.uniform(0.88, 1, 3)
    earthy = random.uniform(0.15, 0.95) * np.array(
        [1, random.uniform(0.5, 0.9), random.uniform(0.1, 0.6)]
    )
    colours = grey, earthy, random.random(3)
    return colours[random.choice(3, p=[0.45, 0.25, 0.3])].astype(np.float32)


def take_detail(colour: Floats) -> Floats:
    return colour - cv2.blur(colour, (5, 5))


def blend(one: Floats, other: Floats, share: Floats) -> Floats:
    return cv2.blendLinear(one, other, 1 - share, share)


def to_three(plane: Floats) -> Floats:
    """NumPy is many times slower where it has to broadcast along the channels."""
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)
