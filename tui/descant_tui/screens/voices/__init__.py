"""The Voices screen: a score, a bar for each of its voices, and the line that leads."""

from descant_tui.screens.voices.screen import VoicesScreen, show_among_voices

__all__ = ["VoicesScreen", "show_among_voices"]
