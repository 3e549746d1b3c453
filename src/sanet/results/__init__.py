"""What sanet has written: its record, whether it may be replaced, and its place among inputs."""
