"""System E: a network that corrects the combination of the viewpoints, and its inputs."""
