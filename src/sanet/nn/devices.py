"""The device on which torch runs."""

import os
from functools import cache

import torch
from torch.nn import functional

from sanet.errors import SanetError


@cache
def choose_device(name: str) -> torch.device:
    """The named device, or for "auto" the best one that works."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if present:
        present.insert(0, "cuda")
    if torch.backends.mps.is_available():
        present.append("mps")
    present.append("cpu")
    if name == "auto":
        return torch.device(next(each for each in present if not _find_fault(each)))
    if name not in present:
        raise SanetError(f"no device {name!r} here", f"choose auto or {', '.join(present)}")
    if fault := _find_fault(name):
        raise SanetError(f"{name} is here but does not work ({fault})", "choose cpu")
    return torch.device(name)


def _find_fault(name: str) -> str | None:
    """A GPU is counted even if its driver is too old, and MPS may lack the paper's 3D layers."""
    if name == "cuda":
        own = int(os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", 0)))
        name = f"cuda:{own % torch.cuda.device_count()}"
    try:
        cube = torch.ones(1, 1, 2, 2, 2, device=name)
        functional.max_pool3d(functional.conv3d(cube, cube), 1).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0][:80]
    return None
