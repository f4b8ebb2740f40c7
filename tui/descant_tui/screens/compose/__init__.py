"""The Compose screen: a module for each pane, and one for each group of its keys."""

from descant_tui.screens.compose.screen import ComposeScreen

__all__ = ["ComposeScreen"]
