"""Users' own networks, backbones and losses."""

import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from scenes import write_dataset
from torch.utils.data import DataLoader

import sanet
from sanet.nn.config import PluginConfig, configure
from sanet.nn.paper.network import PaperConfig

PAGE = (Path(__file__).parents[1] / "docs/own-network.md").read_text(encoding="utf-8")
PARTS = Path(__file__).with_name("own_parts.py")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def python(*arguments, status=0, **environment):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    assert done.returncode == status, done.stderr
    return done


def test_the_page_leads_from_a_network_to_a_table(command, tmp_path):
    write_dataset(tmp_path / "DUTLF-FS/train", 9, first=100)
    write_dataset(tmp_path / "LFSD", 100)
    network, loop = blocks("python")
    for name, text in (("mine.py", network), ("loop.py", loop), ("mine.toml", blocks("toml")[0])):
        Path(name).write_text(text)
    for line in "".join(blocks("sh")).replace("\\\n", "").splitlines():
        command(*shlex.split(line)[1:])

    with Path("report/table.csv").open() as file:
        headings, mine, *published = csv.reader(file)
    assert (mine[0], len(published)) == ("mine", 29)
    count = sum(each.numel() for each in sanet.nn.load_network("mine")[0].parameters())
    assert float(mine[headings.index("Cost: M parameters")]) == pytest.approx(count / 1e6, 1e-3)
    assert "model.use_stack=false" in Path("ablation/table2.csv").read_text()
    assert all(name in Path("stages/stages.svg").read_text() for name in ("encode", "attend"))
    assert "[4, 3, 12, 96, 96]" in python("loop.py").stdout

    # In a new process, the files stand alone: one runs without torch, and one imports nothing.
    script = (
        "import sanet, sys; sanet.load('mine.onnx').predict('demo/motorcycle'); print(*sys.modules)"
    )
    assert not {"torch", "mine"} & set(python("-c", script).stdout.split())
    refused = python("-m", "sanet", "export", "mine", "-o", "again.onnx", status=1).stderr
    assert "needs the network mine" in refused
    assert "--plugin" in refused


def test_own_network_and_loss_train_in_two_processes_and_get_more_epochs(command, dataset):
    Path("own.toml").write_text(
        'epochs = 1\nloss = "seven"\n[model]\nkind = "tied"\ninput_size = 32'
    )
    arguments = "train", "own.toml", "--plugin", PARTS, "--data", dataset, "-o", "run"
    command(*arguments, "--devices", 2)
    assert "Resuming in epoch 2" in command(*arguments, "--set", "epochs=2").err
    with Path("run/log.csv").open() as file:
        assert [float(row["loss"]) for row in csv.DictReader(file)] == [7, 7]
    assert configure(sanet.load("run").card.architecture) == PluginConfig(
        kind="tied", input_size=32, width=4
    )


def test_installed_plugin_is_found_by_its_entry_point(tmp_path):
    (tmp_path / "own-1.dist-info").mkdir()
    (tmp_path / "own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1")
    (tmp_path / "own-1.dist-info/entry_points.txt").write_text("[sanet.plugins]\nown = own_parts")
    (tmp_path / "own.toml").write_text('epochs = 1\n[model]\nkind = "tied"')
    script = f"import sanet; print(sanet.load_recipe({str(tmp_path / 'own.toml')!r}).model.width)"
    places = os.pathsep.join(map(str, [tmp_path, PARTS.parent]))
    assert python("-c", script, PYTHONPATH=places).stdout == "4\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("broken.py", "import torch\ntorch.nope", "broken.py, line 2: AttributeError"),
        ("json.py", "", "has the name of another module"),
        ("usurper.py", "import sanet\nsanet.nn.register('paper')(int)", "called paper already"),
        ("notes.txt", "", "is no Python module"),
    ],
)
def test_faulty_plugin_names_the_cause(refusal, name, text, cause):
    Path(name).write_text(text)
    assert cause in refusal("info", "--plugin", name)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("model.kind=other", "give its file with --plugin"),
        ("model.kind=tied model.wide=3", "the nearest is model.width"),
        ("model.kind=flat", "gave (2, 64, 64); return logits (B, 1, h, w)"),
        ("loss=other", "no plugin has registered the loss other"),
        ("model.backbone=convnext_tiny", "is no ResNet"),
        ("model.backbone=seresnet18", "has a SEModule, which has no 3D form"),
        ("model.backbone=pyramid model.variant=F-SA", "must end in maps at strides"),
    ],
)
def test_part_that_does_not_fit_says_why(command, dataset, settings, cause):
    Path("own.toml").write_text("epochs = 1\npretrained = false\n[model]\ninput_size = 64")
    options = [part for each in settings.split() for part in ("--set", each)]
    arguments = "train", "own.toml", "--plugin", PARTS, "--data", dataset, "-o", "run", *options
    assert cause in command(*arguments, status=1).err.splitlines()[-1]


def test_dataset_augments_anew_in_each_epoch_and_repeats_with_the_seed(dataset):
    def masks(seed, augment=True):
        scenes = sanet.SceneDataset(sanet.open_dataset(dataset), 32, augment)
        loader = DataLoader(scenes, 5, num_workers=2, generator=torch.Generator().manual_seed(seed))
        return [torch.cat([batch["mask"] for batch in loader]) for _ in range(2)]

    first, second = masks(0)
    assert first.shape == (10, 1, 32, 32)
    assert not torch.equal(first, second)
    assert torch.equal(first, masks(0)[0])
    assert torch.equal(*masks(0, augment=False))


def test_measure_counts_what_can_be_counted_by_hand(command):
    sanet.load_plugin(PARTS)
    config = PluginConfig(kind="tied", input_size=32)
    sanet.nn.save_network(config.build(), config.make_card("tied"), "tied.safetensors")
    (line,) = command("info", "tied.safetensors", "--measure", "--json").lines
    assert line["cost"]["parameters"] == (3 * 4 + 4) + (4 + 1) + 1
    assert line["cost"]["flops"] == 2 * (3 * 4 + 4) * 16 * 16
    assert line["cost"]["scenes_a_second"] > 0


def test_papers_figures_show_both_attention_modules(command, dataset):
    config = PaperConfig(backbone="resnet18", input_size=64)
    sanet.nn.save_network(config.build(), config.make_card("paper"), "paper.safetensors")
    command("inspect", dataset / "stacks/0", "--model", "paper.safetensors", "-o", "out")
    stages, attention = (Path(f"out/{name}.svg").read_text() for name in ("stages", "co-attention"))
    assert all(title in stages for title in ("SA 2, stack", "PF stage 3", "Side output 2"))
    assert all(title in attention for title in ("SA 1, affinity in the stack", "SA 2, image gate"))
