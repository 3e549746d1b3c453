"""Which scenes a path holds, which files each gives, and what is done already."""
