"""Listening studies, after sections 3.3 to 4.1 of Pearce and Wiggins (2007)."""
