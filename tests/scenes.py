"""Small generated scenes, and ways to put them on disk."""

import cv2
import h5py
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from sanet.io.picture import from_unit
from sanet.simulation.lens import Surface, render


def texture(seed, height=48, width=64):
    """uint8 RGB with detail at every scale, as photographs have."""
    random = np.random.default_rng(seed)
    total = np.zeros((height, width, 3), np.float32)
    for cell in (2, 4, 8, 16, 32):
        shape = height // cell + 2, width // cell + 2
        noise = random.normal(size=(*shape, 1)) + 0.4 * random.normal(size=(*shape, 3))
        total += cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return from_unit(0.5 + 0.085 * total)


def scene(seed=0, height=48, width=64, slices=5):
    """A red ellipse before a textured wall: image, mask (0 or 255) and slices."""
    random = np.random.default_rng(seed)
    rows, columns = np.ogrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    (y, x), (tall, wide) = random.uniform(0.4, 0.6, 2), random.uniform(0.2, 0.3, 2)
    inside = np.hypot((rows - y) / tall, (columns - x) / wide) < 1
    image = texture(seed, height, width)
    image[inside] = image[inside] // 3 + np.array([165, 10, 0], np.uint8)
    ones = np.ones(inside.shape, np.float32)
    surfaces = [Surface(ones, 0 * ones), Surface(inside * ones, ones)]
    sweep = render(image, surfaces, np.linspace(1, 0, slices), aperture=width / 30)
    return image, inside * np.uint8(255), np.stack([from_unit(light) for light in sweep])


def shaken(slices, seed):
    """Slices with hand shake and 3% of focus breathing, and each one's motion from the image."""
    random, size, motions = np.random.default_rng(seed), slices[0].shape[1::-1], []
    for scale in np.linspace(1, 1.03, len(slices)):
        motion = cv2.getRotationMatrix2D(np.divide(size, 2), random.uniform(-0.3, 0.3), scale)
        motion[:, 2] += random.uniform(-5, 5, 2)
        motions.append(np.vstack([motion, [0, 0, 1]]))
    moved = [
        cv2.warpAffine(pixels, motion[:2], size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        for pixels, motion in zip(slices, motions, strict=True)
    ]
    return moved, motions


def camera(second=0, orientation=1, adobe=False):
    """EXIF as a camera writes it."""
    details = {Base.DateTimeOriginal: f"2026:05:01 10:{second // 60:02}:{second % 60:02}"}
    if adobe:
        details |= {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    exif = Image.Exif()
    exif[Base.Copyright], exif[Base.Orientation] = "© The owner".encode(), orientation
    exif[IFD.Exif], exif[IFD.GPSInfo] = details, {1: "N", 2: (48.0, 8.0, 0.0)}
    return exif


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def save_slices(folder, slices, pattern="{}.png"):
    for index, pixels in enumerate(slices):
        save(folder / pattern.format(index), pixels)
    return folder


def write_mat73(path, key, array):
    with h5py.File(path, "w", userblock_size=512) as file:
        file[key] = array.T


def write_dataset(root, count, first=0):
    for seed in range(first, first + count):
        image, mask, slices = scene(seed)
        save(root / "images" / f"{seed}.png", image)
        save(root / "masks" / f"{seed}.png", mask)
        save_slices(root / "stacks" / str(seed), slices)
    return root


def psnr(one, other):
    return -10 * np.log10(np.square((one.astype(float) - other) / 255).mean())
