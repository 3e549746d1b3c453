"""Model files and their cards, the hub, and the shipped weights. Nothing here needs torch."""
