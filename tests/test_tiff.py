"""A TIFF is read by its axes and by what it says that its samples mean."""

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import read, scene

import sanet
from sanet.io.picture import to_uint8

IMAGE, _, SLICES = scene(height=30, width=40)
GREY, WIDE = IMAGE[..., 1], IMAGE * np.uint16(257)


def values_at(path):
    opened = sanet.open_scene(path)
    return np.stack([each.decode(None).values for each in opened.stack or [opened.image]])


@given(
    flavour=st.sampled_from(["shaped", "imagej", "ome"]),
    order=st.permutations("ZCT"),
    stacked=st.sampled_from("ZT"),
    form=st.sampled_from(["grey", "channels", "white is zero", "rgb", "planar rgb"]),
    slices=st.integers(1, 6),
    channels=st.integers(2, 4),
    dtype=st.sampled_from([np.uint8, np.uint16, np.float32]),
    compression=st.sampled_from([None, "zlib"]),
    byteorder=st.sampled_from("<>"),
    last=st.booleans(),
)
def test_any_stack_reads_back(
    tmp_path, flavour, order, stacked, form, slices, channels, dtype, compression, byteorder, last
):
    if flavour == "imagej":
        order, form = "TZC", {"planar rgb": "rgb", "white is zero": "grey"}.get(form, form)
        dtype = np.uint8 if form == "rgb" else dtype
    count = {"channels": channels, "rgb": 3, "planar rgb": 3}.get(form, 1)
    top = 255 if dtype == np.uint8 else 65535
    counts = np.random.default_rng(slices).integers(top + 1, size=(slices, 7, 9, count))
    stored = top - counts if form == "white is zero" else counts
    stored = (stored / (top if dtype == np.float32 else 1)).astype(dtype)
    has = stacked + "YX" + ("S" if "rgb" in form else "C")
    axes = "".join(order) + {"rgb": "YXS", "planar rgb": "SYX"}.get(form, "YX")
    if last and flavour == "shaped" and "rgb" not in form:
        axes = "YX" + "".join(order)
    has += "".join(axis for axis in axes if axis not in has)
    stored = stored.reshape(stored.shape + (1,) * (len(has) - 4)).transpose(*map(has.index, axes))
    tifffile.imwrite(
        tmp_path / "a.tif",
        stored,
        photometric="rgb" if "rgb" in form else "miniswhite" if "white" in form else "minisblack",
        planarconfig={"rgb": "contig", "planar rgb": "separate"}.get(form),
        metadata={"axes": axes},
        imagej=flavour == "imagej",
        ome=flavour == "ome",
        compression=compression,
        byteorder=byteorder,
    )
    assert np.array_equal(values_at(tmp_path / "a.tif"), counts)


def appended(path, slices):
    for pixels in slices:
        tifffile.imwrite(path, pixels, append=True)


GREY_STACKS = {
    "one header": lambda path, grey: tifffile.imwrite(
        path, grey, imagej=True, truncate=True, metadata={"axes": "ZYX"}
    ),
    "volume": lambda path, grey: tifffile.imwrite(
        path, grey, volumetric=True, tile=(2, 16, 16), photometric="minisblack"
    ),
    "unnamed axis": lambda path, grey: tifffile.imwrite(path, grey, imagej=True),
    "a series a page": appended,
}


@pytest.mark.parametrize("form", GREY_STACKS)
def test_grey_stacks_however_they_are_paged(tmp_path, form):
    GREY_STACKS[form](tmp_path / "a.tif", SLICES[..., 1])
    assert np.array_equal(values_at(tmp_path / "a.tif")[..., 0], SLICES[..., 1])


def test_time_and_depth_together_are_refused(refusal):
    both = np.stack([SLICES[..., 0]] * 2)
    tifffile.imwrite("a.tif", both, imagej=True, metadata={"axes": "TZYX"})
    assert "2 in time by 5 in depth" in refusal("fuse", "a.tif", "-o", "a.png")


def test_any_number_of_channels_shares_one_focus(command, refusal):
    five = SLICES[..., [0, 1, 2, 1, 0]].transpose(0, 3, 1, 2)
    tifffile.imwrite("a.tif", five, imagej=True, metadata={"axes": "ZCYX"})
    assert "cannot hold 5 channels" in refusal("fuse", "a.tif", "-o", "a.png")
    command("fuse", "a.tif", "-o", "out")
    fused = tifffile.imread("out/a.tif")
    assert np.array_equal(fused[[0, 1]], fused[[4, 3]])
    assert np.abs(fused[:3].transpose(1, 2, 0) - IMAGE.astype(int)).mean() < 3
    command("predict", "a.tif", "--cutout", "--autofocus", "-o", "mask.png")
    assert read("mask.cutout.png").shape == (30, 40, 4)


PHOTOGRAPHS = {
    "spare channel": (np.dstack([IMAGE, 0 * GREY]), {"photometric": "rgb", "extrasamples": [0]}),
    "16-bit inks": (np.dstack([65535 - WIDE, 0 * WIDE[..., 0]]), {"photometric": "separated"}),
    "planar": (np.moveaxis(IMAGE, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}),
}


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("form", PHOTOGRAPHS)
def test_photometric_forms_read_as_the_plain_file(tmp_path, form, orientation):
    stored, options = PHOTOGRAPHS[form]
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation)], **options)
    assert np.array_equal(
        to_uint8(values_at(tmp_path / "a.tif")[0]), np.rot90(IMAGE, -(orientation == 6))
    )


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr"])
def test_converted_modes_are_turned_once(tmp_path, mode):
    image = Image.fromarray(IMAGE).convert(mode)
    image.save(tmp_path / "a.tif", tiffinfo={274: 6}, compression="tiff_lzw")
    expected = np.rot90(image.convert("RGB"), -1)
    assert np.abs(values_at(tmp_path / "a.tif")[0] - expected.astype(int)).max() <= 2


def test_premultiplied_alpha_is_made_straight(tmp_path):
    stored = np.dstack([IMAGE * 0.6, np.full(GREY.shape, 153)]).round().astype(np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    capture = sanet.open_capture(tmp_path / "a.tif")
    values, alpha = capture.image, capture.alpha
    assert np.abs(values - IMAGE.astype(int)).max() <= 1
    assert (alpha == 153).all()
