"""Which task trains which network."""

from sanet.nn.compact.network import CompactConfig
from sanet.nn.config import NetworkConfig
from sanet.nn.matte.network import MatteConfig
from sanet.training.compact.joint import JointTask
from sanet.training.compact.task import CompactTask
from sanet.training.end_to_end.task import EndToEndTask
from sanet.training.matte.task import MatteTask
from sanet.training.task import Task

TASKS: list[type[Task]] = [EndToEndTask, CompactTask, JointTask, MatteTask]


def choose_task(model: NetworkConfig) -> type[Task]:
    if isinstance(model, CompactConfig):
        return CompactTask if model.revises else JointTask
    return MatteTask if isinstance(model, MatteConfig) else EndToEndTask
