"""What all the small networks share: an optimiser, and a file format for their weights."""
