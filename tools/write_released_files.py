"""Have a release's own code write small files, and pack them as tests/released/VERSION.tar.xz.

    python tools/write_released_files.py 0.3.0 44dc3b2

For a new release, add what it newly stores to `write_files`. Never rewrite an older archive to
make a test pass. sanet is imported within functions, as only the second process has the release's.
"""

import asyncio
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image

REPOSITORY = Path(__file__).resolve().parents[1]
COMPACT = 'model.kind = "compact"\nmodel.blocks = [0, 1]\nmodel.width = 16\nmodel.input_size = 96\n'
NARROW = "model.context_width = 64\nmodel.context_depth = 2\n"
BRISK = "data.validation = 0\noptimiser.learning_rate = 0.03\n"
MUON = 'optimiser.method = "muon"\n'
PAPER = (
    'pretrained = false\nmodel.variant = "image-only"\nmodel.backbone = "resnet18"\n'
    "model.input_size = 64\noptimiser.learning_rate = 0.03\ndata.validation = 0\n"
)
LEFT_OUT = {"cache", "tensorboard"}
"""The one is large, and the other's files are named after the host."""


def pack_release(version: str, commit: str) -> None:
    with TemporaryDirectory() as temporary:
        source, files = Path(temporary, "source"), Path(temporary, "files")
        tree = subprocess.check_output(["git", "archive", commit, "src", "tests"], cwd=REPOSITORY)
        with tarfile.open(fileobj=io.BytesIO(tree)) as archive:
            archive.extractall(source, filter="data")
        files.mkdir()
        paths = os.pathsep.join([str(source / "src"), str(source / "tests")])
        command = [sys.executable, Path(__file__).resolve(), version]
        subprocess.run(command, cwd=files, env=os.environ | {"PYTHONPATH": paths}, check=True)
        private = temporary, sys.prefix, str(Path.home())
        pack_folder(files, REPOSITORY / f"tests/released/{version}.tar.xz", private)


def pack_folder(folder: Path, target: Path, private: tuple[str, ...]) -> None:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz", preset=9) as archive:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if path.is_dir() or LEFT_OUT & set(name.parts):
                continue
            content = path.read_bytes()
            if found := [word for word in private if word.encode() in content]:
                sys.exit(f"{name}: holds {found[0]}")
            entry = tarfile.TarInfo(name.as_posix())  # with no owner and no time
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(packed.getvalue())


def write_files(version: str) -> None:
    import sanet

    assert sanet.__version__ == version
    release = tuple(map(int, version.split(".")))
    write_scenes()
    write_paper_model()
    if release < (0, 3):
        later = NARROW + MUON + "model.likeness = true\nmodel.draft = true\n"
        write_compact_model("compact", 24, later if release >= (0, 2) else "")
        # A small model stands in for the default of its day.
        shipped = Path(sanet.__file__).parent / "models/default.safetensors"
        shutil.copy("models/compact.safetensors", shipped)
        stop_run(
            "tuned", 2, 'start_from = "default"\nmodel.kind = "compact"\nmodel.input_size = 96\n'
        )
    else:
        write_compact_model("compact", 30, NARROW + MUON + "photograph_share = 0.6\n")
        write_compact_model("joint", 12, NARROW + "model.revision = false\n")
        sanet.load_plugin(Path(sanet.__file__).parents[2] / "tests/own_parts.py")
        stop_run("tied", 2, 'model.kind = "tied"\nmodel.input_size = 32\n')
    run("export models/compact.safetensors -o models/compact.onnx")
    for model in Path("models").iterdir():
        write_maps(model)
    Path("two.txt").write_text("0\n1\n")
    run("simulate data --list two.txt --slices 2 -o simulated")
    run("evaluate --model models/compact.onnx --data simulated --method old -o scores.json")
    if release >= (0, 3):
        run("report scores.json -o report")
        for path in Path("report").glob("[!.]*"):
            if path.suffix not in (".csv", ".md", ".tex"):
                path.unlink()
        run("predict data/images/0.jpg --model models/compact.onnx -o pictures/mask.png")
        run("fuse data/stacks/0 -o pictures/fusion.jpg")
        write_workspace()


def run(line: str, status: int = 0) -> None:
    from sanet.cli.main import main

    try:
        main(line.split())
    except SystemExit as stopped:
        if (stopped.code or 0) != status:
            sys.exit(f"sanet {line}: ended with {stopped.code}")


def write_scenes() -> None:
    """A plain rim costs few bytes, and makes the subject small enough for a second pass."""
    from scenes import save, scene

    for seed in range(5):
        image, mask, slices = scene(seed, 64, 72, slices=3)
        top, left = 16 + 8 * seed, 72 - 16 * seed
        rim = (top, 64 - top), (left, 88 - left)
        save(Path(f"data/masks/{seed}.png"), np.pad(mask, rim))
        pictures = {f"stacks/{seed}/{index}": pixels for index, pixels in enumerate(slices)}
        for name, pixels in (pictures | {f"images/{seed}": image}).items():
            save(Path(f"data/{name}.jpg"), np.pad(pixels, (*rim, (0, 0)), constant_values=128))


def write_paper_model() -> None:
    train("paper", 2, PAPER, spacing=32)
    Path("models").mkdir()
    shutil.move("runs/paper/model.safetensors", "models/paper.safetensors")
    for name in ("best.safetensors", "checkpoint.pt", "log.csv"):
        Path("runs/paper", name).unlink()


def write_compact_model(name: str, epochs: int, settings: str) -> None:
    stop_run(name, epochs, COMPACT + BRISK + settings)
    shutil.copy(f"runs/{name}/best.safetensors", f"models/{name}.safetensors")


def stop_run(name: str, epochs: int, settings: str) -> None:
    """Stop one step before the end, and note which parameter has which first moment."""
    from sanet.training.keeper import Keeper

    from sanet import SanetError

    save = Keeper._save

    def save_and_stop(keeper: Any, trainer: Any, learner: Any) -> None:
        save(keeper, trainer, learner)
        if (learner.progress.epoch, learner.progress.batch) == (epochs - 1, 1):
            states = trainer.optimizers[0].state
            moments = {
                key: state.get("exp_avg", state.get("momentum")).double().abs().sum().item()
                for key, parameter in learner.network.named_parameters()
                if (state := states.get(parameter))
            }
            Path(f"runs/{name}-moments.json").write_text(json.dumps(moments, indent=1))
            raise SanetError("stopped")

    with patch.object(Keeper, "_save", save_and_stop):
        train(name, epochs, settings, spacing=16, options="--checkpoint-seconds 0", status=1)
    assert Path(f"runs/{name}-moments.json").exists()


def train(
    name: str, epochs: int, settings: str, spacing: int, options: str = "", status: int = 0
) -> None:
    from sanet.training.keeper import Keeper

    start = Keeper.on_train_start

    def thin_and_start(keeper: Any, trainer: Any, learner: Any) -> None:
        thin(learner.network, spacing)
        start(keeper, trainer, learner)

    Path("recipes").mkdir(exist_ok=True)
    Path(f"recipes/{name}.toml").write_text(f"epochs = {epochs}\n{settings}")
    with patch.object(Keeper, "on_train_start", thin_and_start):
        run(f"train recipes/{name}.toml --data data -o runs/{name} --device cpu {options}", status)


def thin(network: torch.nn.Module, spacing: int) -> None:
    """Hold all but a few channels at zero, so that weights and moments pack into little."""
    for key, parameter in network.named_parameters():
        if key.startswith("backbone."):
            continue
        steps = [
            1 if n < 16 else 4 if n < 32 else 8 if n < 64 else spacing for n in parameter.shape[:2]
        ]
        if key.endswith(("detail.0.weight", "stack_8.0.weight")):
            steps[1] = 1  # their last few inputs are the stack's
        dead = torch.ones_like(parameter, dtype=torch.bool)
        dead[tuple(slice(None, None, step) for step in steps)] = False
        parameter.data.masked_fill_(dead, 0)
        if parameter.requires_grad:
            parameter.register_hook(lambda gradient, dead=dead: gradient.masked_fill(dead, 0))
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 0.9  # or so few steps would leave the statistics far off


def write_maps(path: Path) -> None:
    """Of the first scene, with its stack and without, at every fourth pixel."""
    import sanet

    model, image = sanet.load(path, "cpu"), np.asarray(Image.open("data/images/0.jpg"))
    slices = np.stack([Image.open(each) for each in sorted(Path("data/stacks/0").iterdir())])
    # Aligning is no part of a model file, and has changed between releases.
    scene = replace(sanet.open_scene(image=image, stack=slices), aligned=True)
    predictions = model.predict(scene), model.predict(image=image)
    maps = np.stack([each.saliency[::4, ::4] for each in predictions])
    assert np.ptp(maps[0]) > 0.1, f"{path} is blind to the image"
    assert (maps > 0.5).mean(axis=(1, 2)).min() > 0.005, f"{path} finds no more than a speck"
    if model.card.architecture.reads_stack:
        assert np.abs(maps[0] - maps[1]).max() > 0.05, f"{path} is blind to the stack"
    Path("maps").mkdir(exist_ok=True)
    np.save(f"maps/{path.name}.npy", maps)


def write_workspace() -> None:
    """Edits are keyed by their files' absolute paths, so only the sample's hold elsewhere."""
    import sanet
    from sanet.viewer.app import Viewer
    from sanet.viewer.drops import Drop
    from sanet.viewer.edits import Edits

    async def stream(path: Path) -> AsyncIterator[bytes]:
        yield path.read_bytes()

    viewer = Viewer([], sanet.load("models/compact.onnx"), Path("workspace"), Path("export"))
    stroke = {"path": [(20, 30), (60, 30)], "radius": 8}
    edits = {"strokes": [stroke, stroke | {"radius": 3, "erases": True}], "without": [1]}
    viewer.edit(viewer.add_sample()[0], Edits.model_validate(edits))
    for folder, count, separate in (("sweep", 3, False), ("loose", 2, True)):
        paths = sorted(Path("data/stacks/0").iterdir())[:count]
        files = [{"path": f"{folder}/{each.name}", "size": each.stat().st_size} for each in paths]
        key = viewer.announce(Drop.model_validate({"files": files, "separate": separate}))
        for number, path in enumerate(paths):
            asyncio.run(viewer.drops.receive(key, number, stream(path)))
        viewer.finish(key)
    viewer.close()


if __name__ == "__main__":
    match sys.argv[1:]:
        case [version, commit]:
            pack_release(version, commit)
        case [version] if not any(Path().iterdir()):  # the second process, in its empty folder
            write_files(version)
        case _:
            sys.exit(__doc__)
