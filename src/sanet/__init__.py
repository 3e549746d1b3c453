"""Find the main subject in a light field: an image and a focal stack in, a saliency map out."""

import lazy_loader

__version__ = "0.4.0"

# The base install has no torch, and `--help` should not wait: the stub's names load on first use.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
