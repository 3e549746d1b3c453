"""A model's scores on photographs alone, and what simulated stacks add to them or take away."""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import sanet
from benchmarks import staged, walls
from sanet.io.images import resize
from sanet.io.masks import read_soft_mask
from sanet.io.picture import Pixels, to_unit
from sanet.simulation.camera import simulate_sweep
from sanet.simulation.staging import stage_scene

Trial = tuple[str, Pixels, Pixels, list[Pixels]]
"""A name, an image, its mask and a stack."""
CASES = "alone", "masks", "lengths", "two-depths", "close-ups"


def trials(
    cases: list[str], image: Pixels, mask: Pixels, other: Pixels, seed: int
) -> Iterator[Trial]:
    def swept(near: Pixels, slices: int = 12) -> list[Pixels]:
        """By sanet's own simulator, with one lens; the near layer stands apart, with no decoy."""
        random = np.random.default_rng(seed)
        layer = to_unit(resize(near, (image.shape[1], image.shape[0])))
        return simulate_sweep(
            image, stage_scene(layer, random, "apart", decoy_chance=0), random, slices
        )

    if "alone" in cases:
        yield "photograph alone", image, mask, []
    if "masks" in cases:
        yield "stack from the true mask", image, mask, swept(mask)
        yield "stack from another image's mask", image, mask, swept(other)
    if "lengths" in cases:
        yield "true stack, reversed", image, mask, swept(mask)[::-1]
        for slices in (5, 40):
            yield f"true stack, {slices} slices", image, mask, swept(mask, slices)
    floats = image.astype(np.float32), to_unit(mask)
    if "two-depths" in cases and (stack := staged.two_depths(*floats)):
        yield "subject at two depths", image, mask, stack
    if "close-ups" in cases and (crop := staged.close_up(*floats)):
        pixels = (np.uint8(each.round()) for each in (crop[0], 255 * crop[1]))
        yield "close-up", *pixels, staged.from_matte(*crop)


def scores(model: sanet.Model, image: Pixels, mask: Pixels, stack: list[Pixels]) -> list[float]:
    saliency = model.predict(image=image, stack=stack or None).mask()
    found = sanet.score_map(saliency, mask > 128).scores
    return [found["s"], found["mae"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="photographs with masks")
    parser.add_argument("--list", help="a file that names the scenes to use")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    model = sanet.load(arguments.model)
    entries = sanet.open_dataset(arguments.dataset, scenes=arguments.list).entries
    rows = defaultdict(list)
    for number, entry in enumerate(entries):
        masks = (read_soft_mask(entries[index].mask) for index in (number, number - 1))
        alone = {}
        for name, image, mask, stack in trials(
            arguments.cases, entry.scene().image.read(), *masks, number
        ):
            if (key := name == "close-up") not in alone:
                alone[key] = scores(model, image, mask, [])
            rows[name].append(
                alone[key] + (scores(model, image, mask, stack) if stack else alone[key])
            )
    for name, values in rows.items():
        s_alone, _, s, mae = np.transpose(values)
        print(
            f"{name}, {len(s)} scenes: S {s.mean():.4f} ({s.mean() - s_alone.mean():+.4f}), "
            f"MAE {mae.mean():.4f}; {np.sum(s_alone - s >= 0.1)} lose 0.1"
        )
    for kind in walls.KINDS * ("alone" in arguments.cases):
        white = [model.predict(image=walls.wall(kind, seed)).saliency.mean() for seed in range(10)]
        print(
            f"{kind}: at most {max(white):.1%} white; {sum(w >= 0.02 for w in white)} of 10 over 2%"
        )


if __name__ == "__main__":
    main()
