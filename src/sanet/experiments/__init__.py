"""The ablation ladder, and simulated data sets."""
