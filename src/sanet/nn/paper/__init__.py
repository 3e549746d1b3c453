"""SA-Net as it was published (BMVC 2021), and its ablations."""
