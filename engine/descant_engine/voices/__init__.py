"""How complex each voice of a score is, and which line a listener follows."""
