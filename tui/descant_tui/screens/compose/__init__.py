"""The Compose screen. `ComposeState` holds what is shown, and each pane draws its region from it.

To add a pane, give it the state and have it `observe`. A key that works in one pane is among that
pane's bindings, and one that works in all is a line of `keymap.py`.
"""

from descant_tui.screens.compose.screen import ComposeScreen

__all__ = ["ComposeScreen"]
