import json
import os
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from scenes import write_dataset

import sanet
from sanet.cli.main import main
from sanet.inference.model import find_model_file

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Real data and reference values, which belong to others and lie outside the repository."""
    folder = Path(os.environ.get("SANET_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "reference").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"needs real data and reference values in {folder}, or in SANET_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def model():
    return sanet.load()


@pytest.fixture
def quick_model(model, monkeypatch):
    """For tests of files: in place of a network, commands find what is red. Models still differ."""

    def load(name, *_):
        def find_red(image, stack):
            return np.float32(8) * (image[0, ::4, ::4] - image[2, ::4, ::4] - len(name) / 4)

        find_red.card = model.card
        return sanet.Model(find_red, find_model_file(name, "cpu"))

    monkeypatch.setattr(sanet, "load", load)


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Ten small scenes with stacks, in the plain layout."""
    return write_dataset(tmp_path_factory.mktemp("data") / "shapes", 10)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Tests leave nothing in their user's cache."""
    folder = tmp_path_factory.getbasetemp() / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_: folder)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs `sanet` in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        outcome = Outcome(stopped.value.code or 0, *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    yield run
    sanet.progress.log.handlers.clear()


@pytest.fixture
def refusal(command):
    """Runs a command that must fail with one line, and returns that line."""

    def run(*arguments):
        (line,) = command(*arguments, status=1).err.splitlines()
        assert line.startswith("error: ")
        return line

    return run


@pytest.fixture
def one_epoch():
    """Makes a context in which training stops after its first epoch."""
    from sanet.training.checkpoint import Checkpoint

    write = Checkpoint.write

    def write_and_stop(checkpoint, path):
        write(checkpoint, path)
        if checkpoint.progress.epoch:
            raise sanet.SanetError("stopped")

    return lambda: patch.object(Checkpoint, "write", write_and_stop)
