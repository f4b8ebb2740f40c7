"""The shell, the REPL and the app. They present, and compute nothing."""
