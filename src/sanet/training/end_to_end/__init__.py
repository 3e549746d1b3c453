"""Training a whole network on scenes from their files: the paper's, or a plugin's."""
