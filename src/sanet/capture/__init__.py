"""What a path holds, and all that follows from its slices alone."""
