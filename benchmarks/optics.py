"""How near fusion, depth, alignment and autofocus come to the truth, on simulated stacks."""

import argparse

import cv2
import numpy as np

import sanet
from benchmarks import staged
from sanet.datasets import Entry
from sanet.io.masks import read_depth, read_mask
from sanet.io.picture import Floats, Pixels, spread_indices
from sanet.optics.align import chain_motions, measure_displacement
from sanet.optics.inpainting import inpaint
from sanet.optics.sharpness import find_sharpest_slice


def measured_depth(entry: Entry) -> Floats:
    depth = read_depth(entry.depth)
    depth = inpaint(depth[..., None], np.float32(depth > 0))[..., 0]
    near, far = np.quantile(depth, [0.01, 0.99])
    return np.clip((depth - near) / (far - near), 0, 1)


def alignment_error(stack: list[Pixels], random: np.random.Generator) -> float:
    """The worst corner of the worst slice, under shifts of up to 5 pixels and 3% of scale."""
    size, moved, motions = stack[0].shape[1::-1], [], []
    for pixels, scale in zip(stack, np.linspace(1, 1.03, len(stack)), strict=True):
        motion = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, scale)
        motion[:, 2] += random.uniform(-5, 5, 2)
        moved.append(
            cv2.warpAffine(pixels, motion, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        )
        motions.append(np.vstack([motion, [0, 0, 1]]))
    errors = [
        np.linalg.inv(true) @ found
        for true, found in zip(motions, chain_motions(moved), strict=True)
    ]
    return max(
        measure_displacement(np.linalg.inv(errors[len(errors) // 2]) @ each, size)
        for each in errors
    )


def measure(entry: Entry, seed: int) -> dict[str, float]:
    image = entry.scene().image.read()
    if entry.depth:
        depth, subject = measured_depth(entry), None
    else:
        subject = read_mask(entry.mask)
        depth = np.where(subject, 0.1, np.linspace(1, 0.4, len(subject))[:, None])
    stack = staged.from_depth(image.astype(np.float32), depth)
    capture = sanet.open_capture(stack=stack)
    row = {
        "fusion's PSNR, dB": cv2.PSNR(capture.image, image),
        "best slice's PSNR, dB": max(cv2.PSNR(pixels, image) for pixels in stack),
        "depth's mean error, slices": np.abs(capture.depth - 9 * depth).mean(),
        "alignment's worst error, pixels": alignment_error(stack, np.random.default_rng(seed)),
    }
    if subject is not None:
        best = capture.find_slice(find_sharpest_slice(capture.depth, np.float32(subject)))
        row["share in which autofocus finds the subject's slice"] = best == 1
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="photographs with measured depth, or else with masks")
    parser.add_argument("--scenes", type=int, default=40)
    arguments = parser.parse_args()
    entries = sanet.open_dataset(arguments.dataset).entries
    rows = [
        measure(entries[index], index) for index in spread_indices(len(entries), arguments.scenes)
    ]
    for name in rows[0]:
        values = np.array([row[name] for row in rows], float)
        print(
            f"{name}: mean {values.mean():.3f}, median {np.median(values):.3f}, "
            f"most {values.max():.3f}"
        )


if __name__ == "__main__":
    main()
