"""What the viewer refuses, on a server that these tests start."""

import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from disk import contents, paint
from programs import viewer
from scenes import read, save, save_slices, scene

from sanet.viewer.drops import Drops


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    save_slices(folder / "day/one", scene()[2])
    save_slices(folder / "day/two", scene(1)[2])
    save(folder / "private.png", scene(3)[0])
    return folder


@pytest.fixture(scope="module")
def ask(home):
    with viewer(home, home / "day") as address:
        url = urlsplit(address)

        def ask(method, path, body=None, root=url.path, **headers):
            connection = HTTPConnection(url.hostname, url.port, timeout=60)
            content = body if body is None or isinstance(body, bytes) else json.dumps(body)
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(
                method, root + path, content, {"Content-Type": "application/json"} | headers
            )
            answer = connection.getresponse()
            text = answer.read()
            is_json = answer.headers["Content-Type"] == "application/json"
            return answer.status, json.loads(text) if is_json else answer.headers

        ask.port = url.port
        yield ask


@pytest.fixture
def key(ask):
    scenes = ask("GET", "scenes")[1]
    assert [each["name"] for each in scenes] == ["one", "two"]
    return scenes[0]["id"]


@pytest.mark.parametrize("path", ["", "main.js", "scenes"])
def test_needs_the_token_and_its_own_host_and_origin(ask, path):
    assert ask("GET", path, Origin=f"http://127.0.0.1:{ask.port}")[0] == 200
    for fault in (
        {"root": "/"},
        {"root": "/guess/"},
        {"Host": f"elsewhere.test:{ask.port}"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": f"http://127.0.0.1:{ask.port + 1}"},
        {"Origin": "null"},
    ):
        assert ask("GET", path, **fault)[0] == 403


def test_page_may_load_only_from_its_own_server(ask):
    assert "default-src 'self'" in ask("GET", "")[1]["Content-Security-Policy"]


def test_reads_only_what_it_was_given(ask, key, home):
    assert ask("GET", "../app.py")[0] == ask("GET", "%2e%2e/app.py")[0] == 404
    assert ask("GET", f"scenes/{key}/pictures/cutout?background=blur")[0] == 200
    status, answer = ask("GET", f"scenes/{key}/pictures/cutout?background={home}/private.png")
    assert (status, answer["error"]) == (400, "this background is gone; choose it again")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([("a.png", 2**33 + 1)], "8 GiB"),
        ([(f"{number}.png", 1) for number in range(5001)], "5,000 files"),
        *(([(name, 1)], "not the name") for name in ("../a.png", "/a.png", "..\\a.png", "a.py")),
    ],
)
def test_drop_is_refused_before_it_is_sent(ask, files, cause):
    drop = {"files": [{"path": path, "size": size} for path, size in files]}
    assert cause in ask("POST", "drops", drop)[1]["error"]


def test_drop_must_be_as_announced(ask, home):
    drop = ask("POST", "drops", {"files": [{"path": "a.png", "size": 4}]})[1]
    assert "larger than 4 bytes" in ask("PUT", f"files/{drop}/0", b"12345")[1]["error"]
    assert "did not arrive whole" in ask("POST", f"drops/{drop}")[1]["error"]
    ask("DELETE", f"drops/{drop}")
    assert not list((home / "workspace/dropped").iterdir())
    assert ask("POST", "drops", Content_Length=str(2**25))[0] == 413


def test_bad_edit_is_explained_and_not_kept(ask, key):
    path = f"scenes/{key}/edits"
    assert "lies outside" in ask("PUT", path, {"points": [[64, 0]]})[1]["error"]
    assert "no slice left" in ask("PUT", path, {"without": [0, 1, 2, 3, 4]})[1]["error"]
    assert ask("PUT", path, {"strokes": [{"path": [], "radius": 1}]})[0] == 422
    assert not ask("GET", f"scenes/{key}")[1]["edited"]


def test_stored_edits_of_format_1_open_and_later_ones_are_refused(ask, home):
    first, second = (each["id"] for each in ask("GET", "scenes")[1])
    edits = {"strokes": [{"path": [[1, 2]], "radius": 3, "erases": True}], "without": [1]}
    file = home / f"workspace/edits/{second}.json"
    file.parent.mkdir(exist_ok=True, parents=True)
    file.write_text(json.dumps({"format": 2, "edits": edits}))
    assert "later sanet" in ask("GET", f"scenes/{second}")[1]["error"]
    file.write_text(json.dumps({"format": 1, "scene": "two", "edits": edits}))
    assert ask("GET", f"scenes/{second}")[1]["edits"].items() >= edits.items()
    assert ask("GET", f"scenes/{first}")[1]["edits"]["without"] == []


def test_export_spares_inputs_and_foreign_files(ask, key, home):
    mine = save(home / "out/masks/one.png", scene()[1])
    for folder, cause in (("day/one", "input folder"), ("out", "no record of writing it")):
        export = {"folder": str(home / folder), "scenes": [key]}
        assert cause in ask("POST", "export", export)[1]["error"]
    assert (read(mine) == scene()[1]).all()


def test_export_keeps_results_apart_and_commands_keep_its_corrections(ask, key, home, command):
    folder = home / "day/export"
    export = {"folder": str(folder), "scenes": [key], "cutout": True}
    stroke = {"path": [[5, 5]], "radius": 4}
    ask("PUT", f"scenes/{key}/edits", {"strokes": [stroke]})
    assert ask("POST", "export", export)[1] == {"done": 1, "failed": 0}
    corrected = contents(folder)
    assert "another kind" in ask("POST", "export", export | {"dataset": True})[1]["error"]
    arguments = "predict", home / "day", "--cutout", "-o", folder / "masks"
    assert "corrections that were made in the viewer" in command(*arguments, status=1).err
    assert "Skipping 1 of 2" in command(*arguments, "--skip-existing").err
    assert contents(folder).items() > corrected.items()

    ask("PUT", f"scenes/{key}/edits", {"strokes": [stroke, stroke | {"path": [[60, 5]]}]})
    assert ask("POST", "export", export)[1] == {"done": 1, "failed": 0}
    assert read(folder / "masks/one.png")[5, 60] == 255
    ask("PUT", f"scenes/{key}/edits", {})  # as when a scene has moved, and starts afresh
    assert '"Also replace"' in ask("POST", "export", export)[1]["error"]
    assert ask("POST", "export", export | {"overwrite": True})[1] == {"done": 1, "failed": 0}
    assert "Skipping 2 of 2" in command(*arguments, "--skip-existing").err
    paint(folder / "masks/one.png")
    assert "has changed" in ask("POST", "export", export)[1]["error"]


def test_stored_drop_lists_the_results_that_were_dropped_too(command, tmp_path):
    drop = tmp_path / "workspace/dropped/0123"
    save_slices(drop / "job/a", scene()[2])
    command("fuse", drop / "job/a", "-o", drop / "job/sharp.png")
    (drop / ".drop.json").write_text('{"format": 1, "separate": false}')
    assert [job.name for job in Drops(drop.parent).list_kept()] == ["a", "sharp"]


def test_busy_port_is_named_or_avoided(ask, tmp_path, refusal):
    with viewer(tmp_path) as address:
        assert urlsplit(address).port != ask.port
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is busy" in refusal("view", "--port", port, "--workspace", tmp_path)
