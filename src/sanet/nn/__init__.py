"""The networks and their loss, as plain torch modules. Needs the `train` extra."""

from sanet.models.plugins import register
from sanet.nn.attention import SynergisticAttention
from sanet.nn.compact import CompactSANet
from sanet.nn.fusion import ProgressiveFusion
from sanet.nn.loss import hybrid_loss, saliency_loss
from sanet.nn.network import SANet
from sanet.nn.receptive_field import ReceptiveFieldBlock
from sanet.nn.storage import load_network, save_network
from sanet.nn.variants import VARIANTS

__all__ = [
    "VARIANTS",
    "CompactSANet",
    "ProgressiveFusion",
    "ReceptiveFieldBlock",
    "SANet",
    "SynergisticAttention",
    "hybrid_loss",
    "load_network",
    "register",
    "saliency_loss",
    "save_network",
]
