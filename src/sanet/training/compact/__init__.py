"""Training a compact network's head on the cached features of its frozen backbone."""
