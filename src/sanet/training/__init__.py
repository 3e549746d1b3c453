"""Recipes, runs and the one loop. Each folder here is one task: a way to train a network."""
