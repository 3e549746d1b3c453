"""Simulated focal stacks: the lens, the camera, the staging of a subject, and drawn scenes."""
