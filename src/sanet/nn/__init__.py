"""The networks and their loss, as plain torch modules. Needs the `train` extra."""

from sanet.nn.attention import Pair, SynergisticAttention
from sanet.nn.compact.network import CompactConfig, CompactSANet
from sanet.nn.config import NetworkConfig
from sanet.nn.fusion import ProgressiveFusion
from sanet.nn.loss import hybrid_loss, saliency_loss
from sanet.nn.matte.network import MatteConfig
from sanet.nn.paper.network import SANet
from sanet.nn.paper.receptive_field import ReceptiveFieldBlock
from sanet.nn.paper.variants import VARIANTS
from sanet.nn.registry import register
from sanet.nn.storage import load_network, save_network

__all__ = [
    "VARIANTS",
    "CompactConfig",
    "CompactSANet",
    "MatteConfig",
    "NetworkConfig",
    "Pair",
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
