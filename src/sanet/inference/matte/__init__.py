"""From a saliency map to a cut-out's opacity."""
