"""Write the package's two graphs of SAM 2.1, without its weights. It needs `transformers`."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import Sam2Model

from sanet.models import hub, segmenter
from sanet.models.files import read_metadata
from sanet.models.graph import Graph
from sanet.nn.tracing import leave_out_weights, trace


class Encoder(nn.Module):
    def __init__(self, sam: Sam2Model) -> None:
        super().__init__()
        self.sam = sam

    def forward(self, image: Tensor) -> list[Tensor]:
        return self.sam.get_image_embeddings(image)


class Decoder(Encoder):
    def forward(
        self,
        fine: Tensor,
        middle: Tensor,
        coarse: Tensor,
        points: Tensor,
        labels: Tensor,
        previous: Tensor,
        has_previous: Tensor,
    ) -> list[Tensor]:
        encoder = self.sam.prompt_encoder
        sparse, no_mask = encoder(points[None, None], labels[None, None], None, None)
        dense = torch.where(has_previous, encoder.mask_embed(previous[None, None]), no_mask)
        positions = self.sam.get_image_wide_positional_embeddings()
        logits, qualities, *_ = self.sam.mask_decoder(
            coarse, positions, sparse, dense, False, [fine, middle]
        )
        return [logits[0, 0], qualities[0, 0]]


def main() -> None:
    weights = hub.fetch(hub.SEGMENTER)
    sam = Sam2Model.from_pretrained(
        hub.SEGMENTER.repository, attn_implementation="eager", use_kernels=False
    ).eval()
    # The decoder is to give all its four masks, and not the one that it would choose.
    sam.mask_decoder._dynamic_multimask_via_stability = lambda *found: found
    torch.manual_seed(0)
    image = torch.randn(1, 3, segmenter.SIDE, segmenter.SIDE)
    with torch.no_grad():
        features = dict(zip(segmenter.FEATURES, Encoder(sam)(image), strict=True))
    prompt = {
        "points": torch.tensor([[99.0, 80], [700, 900], [300, 400]]),
        "labels": torch.tensor([2, 3, 0]),
        "previous": torch.randn(segmenter.MAP_SIDE, segmenter.MAP_SIDE),
        "has_previous": torch.tensor([True]),
    }
    free = [None] * 3 + [{0: torch.export.Dim("places", min=1)}] * 2 + [None] * 2
    for path, module, inputs, outputs, sizes in (
        (segmenter.ENCODER, Encoder(sam), {"image": image}, list(features), None),
        (segmenter.DECODER, Decoder(sam), features | prompt, ["logits", "qualities"], free),
    ):
        graph = trace(module, inputs, outputs, sizes)
        leave_out_weights(graph, weights)
        path.write_bytes(graph.SerializeToString())
        arrays = {name: tensor.numpy() for name, tensor in inputs.items()}
        found = Graph(path, read_metadata(path), weights)(**arrays)
        with torch.no_grad():
            for name, expected in zip(outputs, module(**inputs), strict=True):
                np.testing.assert_allclose(found[name], expected, atol=0.01)


if __name__ == "__main__":
    main()
