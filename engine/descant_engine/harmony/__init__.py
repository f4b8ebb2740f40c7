"""Chords: finding them in parts, choosing them for a tune, typing them, and voicing them."""
