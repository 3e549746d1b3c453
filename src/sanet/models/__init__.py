"""Cards, families, the hub and the shipped weights. Nothing here needs torch."""
