"""The network that turns a coarse map into a cut-out's opacity."""
