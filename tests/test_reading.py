"""Files as people save them give the pixels of a clean one, or one clear line."""

import json
import os
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import scipy.io
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scenes import psnr, read, save, save_slices, scene, write_mat73

import sanet
from sanet.io.picture import to_uint8

IMAGE, _, SLICES = scene(height=30, width=40)
GREY = IMAGE[..., 1]


def image_at(path):
    return to_uint8(sanet.open_scene(path).image.read())


def slices_at(path):
    return np.stack([to_uint8(picture.read()) for picture in sanet.open_scene(path).stack])


def turned(path, pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return save(path, pixels, exif=exif)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, suffix, orientation):
    path = turned(tmp_path / f"a{suffix}", IMAGE, orientation)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    assert sanet.open_scene(path).image.size == ((30, 40) if orientation > 4 else (40, 30))
    assert np.array_equal(image_at(path), expected)


def test_turned_slices_give_an_upright_mask(command, tmp_path):
    for index, pixels in enumerate(SLICES):
        turned(tmp_path / "sweep" / f"{index}.jpg", pixels, 6)
    command("predict", "sweep", "-o", "mask.png")
    assert read("mask.png").shape == (40, 30)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGBA", ".png"), ("L", ".png"), ("LA", ".png"), ("P", ".png"), ("P", ".tif"), ("1", ".tif")]
    + [("CMYK", suffix) for suffix in (".tif", ".jpg")],
)
def test_colour_modes_read_as_rgb(tmp_path, mode, suffix):
    path = save(tmp_path / f"a{suffix}", Image.fromarray(IMAGE).convert(mode))
    assert np.array_equal(image_at(path), Image.open(path).convert("RGB"))


@pytest.mark.parametrize("pixels", [IMAGE, GREY], ids=["rgb", "grey"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("top", [65535, 4095, 1023, 255])
def test_deep_files_read_as_the_8_bit_file(tmp_path, pixels, suffix, top):
    deep = np.rint(pixels * (top / 255)).astype(np.uint16)
    cv2.imwrite(tmp_path / f"a{suffix}", np.atleast_3d(deep)[..., ::-1])
    assert (image_at(tmp_path / f"a{suffix}") == np.atleast_3d(pixels)).all()


@pytest.mark.parametrize("pixels", [IMAGE, GREY], ids=["rgb", "grey"])
def test_float_tiff_reads_as_the_8_bit_file(tmp_path, pixels):
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.float32(pixels / 255),
        photometric="rgb" if pixels.ndim == 3 else None,
    )
    assert (image_at(tmp_path / "a.tif") == np.atleast_3d(pixels)).all()


def test_one_scale_serves_a_whole_stack(tmp_path):
    for index, value in enumerate([200, 4000]):
        tifffile.imwrite(tmp_path / f"{index}.tif", np.full((8, 8), value, np.uint16))
    assert slices_at(tmp_path)[:, 0, 0, 0].tolist() == [12, 249]


CHANNELS = np.concatenate(list(SLICES), axis=2)
CONTAINERS = {
    "pages.tif": lambda path: tifffile.imwrite(path, SLICES, photometric="rgb"),
    "array.npy": lambda path: np.save(path, SLICES),
    "float.npy": lambda path: np.save(path, SLICES / 255),
    "img.mat": lambda path: scipy.io.savemat(path, {"img": CHANNELS}),
    "double.mat": lambda path: scipy.io.savemat(path, {"img": CHANNELS.astype(float)}),
    "images.mat": lambda path: scipy.io.savemat(path, {"images": SLICES}),
    "img73.mat": lambda path: write_mat73(path, "img", CHANNELS),
    "images73.mat": lambda path: write_mat73(path, "images", SLICES),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_stack_files_read_as_their_slices(tmp_path, name):
    CONTAINERS[name](tmp_path / name)
    assert np.array_equal(slices_at(tmp_path / name), SLICES)


@pytest.mark.parametrize("count", [5, 6, 9])
def test_grey_volume_is_not_taken_for_colour(tmp_path, count):
    grey = scene(slices=count)[2][..., 0]
    scipy.io.savemat(tmp_path / "a.mat", {"stack": grey.transpose(1, 2, 0)})
    assert np.array_equal(slices_at(tmp_path / "a.mat")[..., 0], grey)


def test_volume_that_could_be_grey_or_colour_is_refused(refusal):
    noise = np.random.default_rng(0).integers(256, size=(60, 60, 6), dtype=np.uint8)
    scipy.io.savemat("a.mat", {"stack": noise})
    assert "colour slices or three times as many grey" in refusal("fuse", "a.mat", "-o", "a.png")


FILM = scene(height=96, width=128, slices=12)[2]


def film(path, times=range(12), colours=None, options=None):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 25, {"crf": "6", "bf": "0"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 128, 96, "yuv444p"
        if colours:
            stream.codec_context.colorspace, stream.codec_context.color_range = colours
        space, scope = colours or (5, 1)
        for time, pixels in zip(times, FILM, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels).reformat(
                format="yuv444p", dst_colorspace=space, src_color_range=2, dst_color_range=scope
            )
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_trimmed_and_variable_rate_videos_give_their_frames(tmp_path):
    assert psnr(slices_at(film(tmp_path / "a.mp4", range(-7, 5))), FILM[7:]) > 38
    assert psnr(slices_at(film(tmp_path / "a.mkv", [0, 1, 2, *range(30, 300, 30)])), FILM) > 38


@pytest.mark.parametrize("colours", [(1, 1), (1, 2), (5, 2)], ids=["709", "709 full", "601 full"])
def test_video_keeps_its_colours(tmp_path, colours):
    assert psnr(slices_at(film(tmp_path / "a.mp4", colours=colours)), FILM) > 40


def test_portrait_video_with_a_name_that_is_not_utf_8(tmp_path):
    content = bytearray(film(tmp_path / "a.mp4").read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(">5i", 0, 65536, 0, -65536, 0)
    (path := tmp_path / os.fsdecode(b"caf\xe9.mp4")).write_bytes(content)
    assert psnr(slices_at(path), np.rot90(FILM, -1, (1, 2))) > 38


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_video_that_is_cut_short_is_refused(refusal, tmp_path, name):
    path = film(tmp_path / name, options={"movflags": "faststart"} if "mp4" in name else None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "copy it again" in refusal("fuse", name, "-o", "a.png")


def test_gif_reads_as_its_slices(tmp_path):
    first, *rest = frames = [Image.fromarray(pixels).quantize() for pixels in SLICES]
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest)
    assert np.array_equal(slices_at(tmp_path / "a.gif"), [each.convert("RGB") for each in frames])


def test_video_reads_as_its_slices_in_any_order(tmp_path):
    slices = scene(height=96, width=128)[2]
    video = cv2.VideoWriter(tmp_path / "a.avi", cv2.VideoWriter.fourcc(*"FFV1"), 5, (128, 96))
    for pixels in slices:
        video.write(pixels[..., ::-1])
    video.release()
    stack = sanet.open_scene(tmp_path / "a.avi").stack
    assert len(stack) == len(slices)
    assert all(np.array_equal(stack[index].read(), slices[index]) for index in (3, 0, 4, 4, 1))


@pytest.mark.parametrize(
    "names",
    [
        ["frame1.png", "frame2.png", "frame10.png", "frame12.png"],
        ["-2.png", "-1.png", "0.png", "1.png"],
        ["f-0.5.png", "f-0.25.png", "f+0.25.png", "f+1.png"],
        ["pcb-01.png", "pcb-02.png", "pcb-10.png"],
        ["1.JPG", "2.png", "3.JPG"],
        ["1.0.png", "1.5.png", "2.0.png", "2.5.png"],
    ],
)
def test_slices_are_in_numeric_order(tmp_path, names):
    for name in names:
        save(tmp_path / name, IMAGE)
    assert [Path(picture.label).name for picture in sanet.open_scene(tmp_path).stack] == names


def test_litter_among_slices_is_ignored(tmp_path):
    save_slices(tmp_path, SLICES, "frame{}.png")
    for name in ("._frame1.jpg", ".DS_Store", "Thumbs.db", "notes.txt"):
        (tmp_path / name).write_bytes(b"litter")
    assert np.array_equal(slices_at(tmp_path), SLICES)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".gif", ".npy", ".mat", ".lfp"])
@pytest.mark.parametrize("content", [b"", b"no image at all"])
def test_files_that_are_no_image_are_refused(refusal, suffix, content):
    Path(f"bad{suffix}").write_bytes(content)
    assert f"bad{suffix}" in refusal("predict", f"bad{suffix}", "-o", "masks")


def test_bad_video_is_refused_without_the_decoders_chatter(tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"no video at all")
    program = [sys.executable, "-m", "sanet", "fuse", "bad.mp4", "-o", "a.png"]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: bad.mp4: cannot be read")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_truncated_slice_is_refused(refusal, tmp_path, suffix):
    path = save_slices(tmp_path / "sweep", SLICES, "{}" + suffix) / f"2{suffix}"
    path.write_bytes(path.read_bytes()[:-150])
    assert f"2{suffix}" in refusal("predict", "sweep", "-o", "masks")


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("a.lfr", "Lytro Desktop"), ("a.NEF", "pip install rawpy"), ("a.heic", "pillow-heif")],
)
def test_unsupported_formats_name_the_remedy(refusal, monkeypatch, name, remedy):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.setitem(sys.modules, "rawpy", None)
    Path(name).write_bytes(b"data")
    assert remedy in refusal("predict", name, "-o", "masks")


def test_heic_opens_with_its_extra(tmp_path):
    import pillow_heif

    pillow_heif.from_pillow(Image.fromarray(IMAGE)).save(tmp_path / "a.heic", quality=95)
    assert psnr(image_at(tmp_path / "a.heic"), IMAGE) > 25


@pytest.mark.parametrize("side", [15_000, 60_000])
def test_huge_image_is_refused_from_its_header(refusal, tmp_path, side):
    content = bytearray(save(tmp_path / "a.png", IMAGE).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("a.png").write_bytes(content)
    assert "200 megapixels" in refusal("predict", "a.png", "-o", "masks")


def test_long_stack_is_refused_unread(refusal, tmp_path):
    (tmp_path / "sweep").mkdir()
    for index in range(1001):
        (tmp_path / "sweep" / f"{index}.jpg").touch()
    np.save("sweep.npy", np.ones((1001, 5, 5, 3), np.uint8))
    for name in ("sweep", "sweep.npy"):
        assert "1,001 slices" in refusal("predict", name, "-o", "masks")


def lytro_picture(slices):
    def section(kind, name, content):
        header = struct.pack(">4s4xQ45s35x", kind, len(content), name.encode())
        return header + content + bytes(-len(content) % 16)

    images, chunks = [], b""
    for index, pixels in reversed(list(enumerate(slices))):
        Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=98, subsampling=0)
        images.append({"imageRef": f"sha1-{index}", "representation": "jpeg", "lambda": index - 2})
        chunks += section(b"\x89LFC", f"sha1-{index}", file.getvalue())
    contents = {"picture": {"accelerationArray": [{"vendorContent": {"imageArray": images}}]}}
    table = section(b"\x89LFM", "table", json.dumps(contents).encode())
    return b"\x89LFP\r\n\x1a\n" + bytes(8) + table + chunks


LYTRO = lytro_picture(SLICES)


def test_lytro_slices_come_nearest_first(tmp_path):
    (tmp_path / "a.lfp").write_bytes(LYTRO)
    assert psnr(slices_at(tmp_path / "a.lfp"), SLICES) > 40


def test_lytro_file_without_slices_names_the_remedy(refusal):
    Path("a.lfp").write_bytes(lytro_picture([]))
    assert "-stk.lfp" in refusal("predict", "a.lfp", "-o", "masks")


@given(
    damage=st.lists(st.tuples(st.integers(0, 900), st.integers(0, 255)), max_size=4),
    length=st.none() | st.integers(0, len(LYTRO)),
)
def test_damaged_lytro_file_opens_or_is_refused(tmp_path, damage, length):
    content = bytearray(LYTRO)
    for position, value in damage:
        content[position] = value
    (tmp_path / "a.lfp").write_bytes(content[:length])
    with suppress(sanet.SanetError):
        for picture in sanet.open_scene(stack=tmp_path / "a.lfp").stack:
            assert picture.read().shape == (picture.size[1], picture.size[0], 3)
