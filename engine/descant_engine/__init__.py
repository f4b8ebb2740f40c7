"""Music and maths. Knows nothing of SQLite or the terminal."""
