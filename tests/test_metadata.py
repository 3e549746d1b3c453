"""Results keep what their source had."""

from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, JpegImagePlugin
from PIL.ExifTags import IFD, Base
from scenes import camera, psnr, read, save, save_slices, scene

import sanet
from sanet.io.encoding import encode_image

IMAGE, MASK, SLICES = scene(height=96, width=128)
PROFILE = imagecodecs.cms_profile(
    "rgb", gamma=1.8, whitepoint=[0.31, 0.33, 1], primaries=[0.7, 0.3, 1, 0.2, 0.7, 1, 0.1, 0.1, 1]
)


def sweep(folder, suffix=".jpg", exif=None, **options):
    for index, pixels in enumerate(SLICES):
        tags = exif or camera(index, orientation=6)
        if suffix == ".tif":  # Pillow's own TIFF writer takes only ASCII
            tags[Base.Copyright] = "xx The owner"
        path = save(folder / f"sweep/{index}{suffix}", pixels, exif=tags.tobytes(), **options)
        path.write_bytes(path.read_bytes().replace(b"xx The", "© The".encode()))


def assert_kept(path, gps=False):
    with Image.open(path) as image:
        exif = image.getexif()
        assert image.size == (96, 128)
        assert exif.get(Base.Orientation, 1) == 1
        assert exif[Base.Copyright].encode("latin-1").decode() == "© The owner"
        assert exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal].startswith("2026:05:01")
        assert bool(exif.get_ifd(IFD.GPSInfo)) == gps
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert image.info["icc_profile"] == PROFILE


@pytest.mark.parametrize("source", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("result", [".jpg", ".png", ".tif"])
def test_fusion_and_slices_keep_exif_dpi_and_profile(command, tmp_path, source, result):
    sweep(tmp_path, source, dpi=(300, 300), icc_profile=PROFILE)
    command("fuse", "sweep", "--aligned", "slices", "-o", f"sharp{result}")
    assert_kept(f"sharp{result}")
    assert_kept(next(Path("slices").glob("[!.]*")))
    command("fuse", "sweep", "--keep-gps", "-o", f"sharp{result}")
    assert_kept(f"sharp{result}", gps=True)


def test_cutout_keeps_them_and_the_mask_has_none(command, tmp_path):
    sweep(tmp_path, dpi=(300, 300), icc_profile=PROFILE)
    command("predict", "sweep", "--cutout", "--autofocus", "-o", "a.png")
    assert_kept("a.cutout.png")
    assert_kept("a.autofocus.png")
    with Image.open("a.png") as mask:
        assert (dict(mask.getexif()), mask.info) == ({}, {"Software": "sanet mask"})


@pytest.mark.parametrize(
    "name", ["stacks/macro-pcb/pcb_001.jpg", "files/pug.heic", "files/cat.hif"]
)
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_real_cameras_exif_is_written(shared, tmp_path, name, suffix):
    source = sanet.open_capture(shared / "data" / name).metadata
    path = tmp_path / f"a{suffix}"
    path.write_bytes(encode_image(path, IMAGE, "fusion", source))
    written = sanet.open_capture(path).metadata
    assert written.taken == source.taken is not None
    assert written.tags[Base.Model] == source.tags[Base.Model]
    assert written.tags[IFD.Exif].keys() == source.tags[IFD.Exif].keys()


def test_cameras_adobe_rgb_becomes_a_profile(command, tmp_path):
    sweep(tmp_path, exif=camera(adobe=True))
    command("fuse", "sweep", "-o", "sharp.png")
    with Image.open("sharp.png") as image:
        green = Image.new("RGB", (1, 1), (100, 180, 100))
        green.info = image.info
        profile = ImageCms.core.profile_frombytes(image.info["icc_profile"])
    shown = ImageCms.profileToProfile(green, profile, ImageCms.createProfile("sRGB"))
    assert shown.getpixel((0, 0)) == pytest.approx((0, 181, 94), abs=12)


def test_jpeg_has_full_colour_resolution(command, tmp_path):
    command("fuse", save_slices(tmp_path / "sweep", SLICES), "-o", "sharp.jpg")
    with Image.open("sharp.jpg") as image:
        assert JpegImagePlugin.get_sampling(image) == 0
    assert psnr(read("sharp.jpg"), sanet.open_capture("sweep").image) > 38


def test_microscope_keeps_its_counts_grey_and_scale(command, model):
    counts = SLICES[..., 0] * np.uint16(15)
    notes = {"axes": "ZYX", "unit": "um"}
    tifffile.imwrite("a.tif", counts, imagej=True, resolution=(2.5, 2.5), metadata=notes)
    for name in ("sharp.tif", "sharp.png", "sharp.jpg"):
        command("fuse", "a.tif", "-o", name)
    with tifffile.TiffFile("sharp.tif") as tiff:
        fused = tiff.asarray()
        assert (tiff.imagej_metadata["unit"], tiff.pages[0].resolution) == ("um", (2.5, 2.5))
    assert fused.shape == MASK.shape
    assert fused.max() <= counts.max()
    assert fused.mean() == pytest.approx(counts.mean(), rel=0.01)
    assert np.array_equal(read("sharp.png"), fused)
    assert read("sharp.jpg").mean() == pytest.approx(fused.mean() / 16, rel=0.01)
    prediction = model.predict("a.tif")
    assert prediction.image.max() > 50_000
    assert prediction.cutout()[..., :3].max() < 4096


def test_ome_scale_is_kept(command):
    notes = {"axes": "ZYXS", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}
    tifffile.imwrite("a.ome.tif", SLICES, photometric="rgb", metadata=notes)
    command("fuse", "a.ome.tif", "-o", "sharp.tif")
    assert sanet.open_capture("sharp.tif").metadata.scale == (4, 2, "um")


DEEP = IMAGE * np.uint16(256) + np.uint16(128)
DEEP_FILES = {
    "a.ppm": lambda path: cv2.imwrite(path, DEEP[..., ::-1]),
    "a.avif": lambda path: path.write_bytes(imagecodecs.avif_encode(DEEP >> 6, bitspersample=10)),
    "a.hif": lambda path: pillow_heif.from_bytes("RGB;16", (128, 96), DEEP.tobytes()).save(
        path, quality=-1, chroma=444, matrix_coefficients=0
    ),
}


@pytest.mark.parametrize("name", DEEP_FILES)
def test_more_than_8_bits_are_kept(tmp_path, name):
    DEEP_FILES[name](tmp_path / name)
    assert np.abs(sanet.open_capture(tmp_path / name).image - DEEP.astype(int)).max() < 64


def test_cmyk_goes_through_its_profile(tmp_path, monkeypatch):
    """No CMYK profile is free to ship, so this checks what is asked of the colour engine."""
    profile, asked = bytes(16) + b"CMYK" + bytes(108), []
    monkeypatch.setattr(
        imagecodecs,
        "cms_transform",
        lambda inks, *p, **k: asked.append((inks.shape, p[0], k)) or IMAGE,
    )
    path = save(
        tmp_path / "a.jpg", Image.fromarray(255 - IMAGE).convert("CMYK"), icc_profile=profile
    )
    capture = sanet.open_capture(path)
    assert np.array_equal(capture.image, IMAGE)
    assert asked == [((96, 128, 4), profile, {"colorspace": "cmyk", "outcolorspace": "rgb"})]
    assert capture.metadata.profile is None


def test_cutout_is_never_more_opaque_than_its_source(model, tmp_path):
    holed = np.dstack([IMAGE, np.full_like(MASK, 255)])
    holed[46:50, 60:66, 3] = 0
    prediction = model.predict(save(tmp_path / "a.png", holed))
    assert prediction.saliency[46:50, 60:66].min() > 0.1
    assert (prediction.cutout()[..., 3] <= holed[..., 3]).all()


def write_raw(path, pixels, neutral):
    """A small DNG with an RGGB mosaic."""
    light = (pixels / 255) ** 2.2 * 30000
    rows, columns = np.indices(pixels.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2].astype(np.uint16)
    tags = [
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, [n for value in np.eye(3, dtype=int).flat for n in (value, 1)]),
        (50728, "2I", 3, [n for value in neutral for n in (value, 10)]),
        (33432, "s", 0, "The owner"),
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags, metadata=None)


def test_raw_slices_are_developed_alike(command, tmp_path):
    (tmp_path / "sweep").mkdir()
    bright = IMAGE // 2
    bright[:16, :16] = 255
    write_raw(tmp_path / "sweep/0.dng", IMAGE // 2, (6, 10, 10))
    write_raw(tmp_path / "sweep/1.dng", bright, (10, 10, 6))
    first, second = (each.read()[24:, 24:] for each in sanet.open_scene("sweep").stack)
    assert first.std() > 1000
    assert np.array_equal(first, second)
    command("fuse", "sweep", "--no-align", "-o", "sharp.tif")
    assert tifffile.imread("sharp.tif").dtype == np.uint16
    assert sanet.open_capture("sharp.tif").metadata.tags[Base.Copyright] == "The owner"
