"""The viewer's main uses, in a real browser."""

import io
import re
from contextlib import contextmanager
from urllib.request import urlopen

import numpy as np
import pytest
from playwright.sync_api import expect
from programs import browser, viewer
from scenes import read, save, save_slices, scene

import sanet

HEIGHT, WIDTH = 900, 1200
HOSTILE = "<img src=x onerror=document.title='run'> & co"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium():
    with browser() as opened:
        yield opened


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Larger than the overview. Its subject is sharp in slice 0, and the wall in slice 3."""
    return save_slices(tmp_path_factory.mktemp("in") / "sweep", scene(1, HEIGHT, WIDTH, 4)[2])


@contextmanager
def visit(chromium, address):
    page, faults = chromium.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("request", lambda each: each.url.startswith(address) or faults.append(each.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def shows(page, pattern):
    expect(page.locator("canvas")).to_have_attribute("data-shows", re.compile(pattern))


def on_screen(page, x, y):
    """Of a place in the fitted picture, given in shares of its sides."""
    box = page.locator("canvas").bounding_box()
    height = box["height"] - 32
    width = height * WIDTH / HEIGHT
    return box["x"] + 88 + (box["width"] - 104 - width) / 2 + x * width, box["y"] + 16 + y * height


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def opacity(page, address, x, y):
    key = page.url.partition("#")[2]
    with urlopen(f"{address}scenes/{key}/pictures/cutout") as answer:
        alpha = read(io.BytesIO(answer.read()))[..., 3]
    return alpha[int(y * len(alpha)), int(x * alpha.shape[1])]


def export(page, *choices):
    page.get_by_role("button", name="Export").click()
    for choice in choices:
        page.get_by_role("dialog").get_by_label(choice).check()
    page.get_by_role("button", name="Write files").click()
    expect(page.locator("#messages")).to_contain_text("Wrote")
    page.get_by_label("Dismiss").click()


def test_look_at_a_stack_and_export_what_the_commands_write(chromium, sweep, tmp_path, command):
    with viewer(tmp_path, sweep) as address, visit(chromium, address) as page:
        shows(page, "mask")
        expect(page.locator("#facts")).to_contain_text("1200 × 900 · 4 slices")  # noqa: RUF001
        for key, layer in zip("1352", ["image", "depth", "cutout", "slice"], strict=True):
            page.keyboard.press(key)
            shows(page, layer)
        page.keyboard.press("f")
        for place, index in (((0.5, 0.5), 0), ((0.05, 0.1), 3)):
            page.mouse.click(*on_screen(page, *place))
            shows(page, f"slice.index={index}")
        page.get_by_label("Slice", exact=True).fill("1")
        shows(page, "index=1")
        page.get_by_role("button", name="1:1").click()
        expect(page.get_by_label("Zoom", exact=True)).to_have_text("100%")
        expect(page.locator("canvas")).to_have_attribute("data-detail", re.compile(r"\d"))

        page.keyboard.press("5")
        page.get_by_label("Background", exact=True).select_option("Green")
        shows(page, "00b140")
        export(page, "Cropped", "Sharp image", "depth map")
    command("predict", sweep, "-o", "own/masks", "--background", "00b140", "--crop")
    command("fuse", sweep, "-o", "own/fused", "--depth", "own/depth")
    written, own = (
        {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.png")}
        for folder in (tmp_path / "export", tmp_path / "own")
    )
    assert len(own) == 4
    assert written == own


def test_edits_undo_outlast_a_restart_and_make_a_data_set(chromium, sweep, tmp_path):
    with viewer(tmp_path, sweep) as address, visit(chromium, address) as page:
        shows(page, "revision=0")
        assert [opacity(page, address, *at) for at in ((0.1, 0.1), (0.5, 0.5))] == [0, 255]
        page.get_by_label("Brush").check()
        drag(page, (0.05, 0.1), (0.15, 0.1))
        page.keyboard.press("e")
        drag(page, (0.45, 0.5), (0.55, 0.5))
        shows(page, "revision=2")
        assert [opacity(page, address, *at) for at in ((0.1, 0.1), (0.5, 0.5))] == [255, 0]
        for revision, (keys, middle) in enumerate([("Control+z", 255), ("Control+y", 0)], 3):
            page.keyboard.press(keys)
            shows(page, f"revision={revision}")
            assert opacity(page, address, 0.5, 0.5) == middle
        page.keyboard.press("2")
        page.get_by_label("Use this slice").click()
        shows(page, "revision=5")
        page.reload()
        expect(page.locator("#facts")).to_contain_text("edited")
    assert len(list(sweep.iterdir())) == 4

    with viewer(tmp_path, sweep) as address, visit(chromium, address) as page:
        shows(page, "mask")
        assert opacity(page, address, 0.1, 0.1) == 255
        export(page, "Edited scenes", "A data set")
        page.get_by_role("button", name="Reset edits").click()
        shows(page, "revision=1")
        assert opacity(page, address, 0.1, 0.1) == 0
    (entry,) = sanet.open_dataset(tmp_path / "export")
    assert len(entry.stack) == 3
    assert read(entry.mask)[[77, 384], [102, 512]].tolist() == [255, 0]


def test_clicks_and_a_box_choose_things(chromium, tmp_path):
    picture = np.full((HEIGHT, WIDTH, 3), 200, np.uint8)
    picture[200:700, 150:500], picture[300:600, 750:1050] = (200, 30, 30), (30, 60, 200)
    red, blue = (0.27, 0.5), (0.75, 0.5)
    with (
        viewer(tmp_path, save(tmp_path / "two.png", picture)) as address,
        visit(chromium, address) as page,
    ):

        def found(revision):
            shows(page, f"revision={revision}")
            return [opacity(page, address, *place) for place in (red, blue)]

        shows(page, "mask")
        expect(page.get_by_label("Slices")).to_be_disabled()
        page.get_by_label("Add", exact=True).check()
        page.get_by_label("Keep the automatic subject").click()
        page.mouse.click(*on_screen(page, *blue))
        assert found(2) == [0, 255]
        page.keyboard.press("b")
        drag(page, (0.11, 0.2), (0.43, 0.8))
        assert found(3) == [255, 255]
        page.keyboard.press("x")
        page.mouse.click(*on_screen(page, *red))
        assert found(4) == [0, 255]


def test_from_nothing_to_dropped_scenes(chromium, tmp_path):
    slices = save_slices(tmp_path / "slices", scene()[2])
    photographs = [save(tmp_path / f"{HOSTILE}.png", scene(2)[0]), tmp_path / "torn.jpg"]
    photographs[1].write_bytes(b"\xff\xd8\xff torn")
    with viewer(tmp_path) as address, visit(chromium, address) as page:
        page.get_by_role("button", name="Try the sample").click()
        expect(page.locator("#facts")).to_contain_text("8 slices")
        page.locator("#folder").set_input_files(slices)
        page.get_by_role("button", name="One focal stack").click()
        expect(page.locator("#facts")).to_contain_text("5 slices")
        page.locator("#files").set_input_files(photographs)
        page.get_by_role("button", name="Separate scenes").click()
        expect(page.locator("#name")).to_have_text(HOSTILE)
        page.get_by_role("button", name="Check all").click()
        expect(page.locator("#messages")).to_contain_text("1 failed")
        torn = page.get_by_role("listitem").filter(has_text="torn")
        expect(torn).to_contain_text("torntorn.jpg: is not an image")
        torn.click()
        expect(page.get_by_role("alert")).to_contain_text("torn.jpg")
        page.get_by_role("button", name="Remove scene").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.get_by_role("listitem")).to_have_count(3)
        page.evaluate(
            """() => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File(["words"], "notes.txt"));
                dispatchEvent(new DragEvent("drop", { dataTransfer }));
            }"""
        )
        expect(page.locator("#messages")).to_contain_text("none of these files is a picture")
        assert page.title() != "run"
    with viewer(tmp_path) as address, visit(chromium, address) as page:
        expect(page.locator("#scenes strong")).to_have_text(["slices", HOSTILE])
    assert photographs[1].exists()


def test_a_thousand_scenes_load_lazily_and_their_check_is_cancelled(chromium, tmp_path):
    content = save(tmp_path / "many/0.png", scene()[0]).read_bytes()
    for number in range(1000):
        (tmp_path / f"many/{number}.png").write_bytes(content)
    with viewer(tmp_path, "--data", tmp_path / "many") as address, visit(chromium, address) as page:
        shows(page, "mask")
        expect(page.locator("#count")).to_have_text("1,000 scenes")
        assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") < 200
        page.keyboard.press("ArrowDown")
        expect(page.locator("#name")).to_have_text("1")
        page.get_by_role("button", name="Check all").click()
        task = page.locator("#tasks .notice").filter(has_text="Checking")
        expect(page.locator("#scenes small").nth(2)).not_to_have_text("Not checked")
        task.get_by_role("button", name="Cancel").click()
        expect(task).to_have_count(0)
        page.get_by_label("Filter by name").fill("999")
        expect(page.get_by_role("listitem")).to_have_text(["999Not checked"])
