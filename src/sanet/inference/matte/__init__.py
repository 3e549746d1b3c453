"""From a saliency map to a cut-out's opacity, by the matting network."""
