"""What every shipped model must get right."""

import numpy as np
import pytest

import sanet
from benchmarks import staged, walls
from sanet.io.masks import read_soft_mask
from sanet.models.files import SHIPPED_NAMES


@pytest.fixture(scope="module", params=SHIPPED_NAMES)
def shipped(request):
    return sanet.load(request.param)


@pytest.mark.parametrize("name", ["GT13", "GT21", "GT27"])
def test_plants_and_strands_are_found(shipped, shared, name, request):
    if (shipped.card.name, name) == ("large", "GT21"):
        reason = "takes the blossoms without the leaves"
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
    image = sanet.open_capture(shared / f"data/mattes/images/{name}.png").shown
    alpha = read_soft_mask(shared / f"data/mattes/alphas/{name}.png") / np.float32(255)
    for stack in (None, staged.from_matte(np.float32(image), alpha)):
        found = shipped.predict(image=image, stack=stack).saliency > 0.5
        assert (found & (alpha > 0.5)).sum() / (found | (alpha > 0.5)).sum() > 0.7


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("cave-sundial", [(0.72, 0.55)], [(0.1, 0.85), (0.9, 0.93)]),
        ("cave-mug", [(0.82, 0.75)], [(0.45, 0.97)]),
        ("cave-watch", [(0.25, 0.75), (0.7, 0.9)], [(0.5, 0.3)]),
        ("illum-flowers.gif", [(0.38, 0.36), (0.63, 0.64)], [(0.2, 0.8)]),
    ],
)
def test_nearness_does_not_decide_a_real_capture(shipped, shared, name, inside, outside):
    saliency = shipped.predict(shared / "data/stacks" / name).saliency
    height, width = saliency.shape
    found = [saliency[int(y * height), int(x * width)] > 0.5 for x, y in inside + outside]
    assert found == [True] * len(inside) + [False] * len(outside)


@pytest.mark.parametrize("kind", walls.KINDS)
def test_walls_and_fences_give_a_black_map(shipped, kind):
    for seed in range(2):
        prediction = shipped.predict(image=walls.wall(kind, seed))
        assert (prediction.status, prediction.mask().max()) == ("no subject", 0)
