"""The app's two themes, and the rules that every screen shares."""

from textual.theme import Theme

DARK = Theme(
    "descant-dark",
    primary="#6cb6e8",
    secondary="#a99bea",
    accent="#f2b155",
    success="#7fc98f",
    warning="#e8c468",
    error="#ef7f7a",
    foreground="#dde1e8",
    background="#14171e",
    surface="#1c212b",
    panel="#272e3b",
)
LIGHT = Theme(
    "descant-light",
    primary="#1c64a3",
    secondary="#6a4fc0",
    accent="#c25a00",
    success="#23773a",
    warning="#8f6400",
    error="#b92f2a",
    foreground="#22262e",
    background="#fbf9f4",
    surface="#f1ede4",
    panel="#e2ddd1",
    dark=False,
)

CSS = """
* {
    scrollbar-size: 1 1;
    scrollbar-background: $surface;
    scrollbar-corner-color: $surface;
}
/* A scrollbar would take the only line that an input has. */
Input { scrollbar-size-horizontal: 0; }
/* One line over the panes' lower border, where a notice hides nothing. */
Toast { width: 100%; max-width: 100%; padding: 0 1; margin: 0; }
ToastRack { overflow-y: hidden; }
.pane {
    background: $background;
    border: round $foreground 25%;
    border-title-color: $foreground 80%;
    border-subtitle-color: $foreground 60%;
    &:focus, &:focus-within {
        border: heavy $primary;
        border-title-color: $primary;
        border-title-style: bold;
    }
}
"""
