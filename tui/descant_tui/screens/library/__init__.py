"""The Library screen: corpora, melodies and models."""

from descant_tui.screens.library.screen import LibraryScreen

__all__ = ["LibraryScreen"]
