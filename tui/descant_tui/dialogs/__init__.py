"""Questions for the user. Show one with `app.ask(dialog, then)`. All their text is plain."""

from descant_tui.dialogs.base import Confirm, Dialog, Report
from descant_tui.dialogs.choose import Choose
from descant_tui.dialogs.files import FilePicker
from descant_tui.dialogs.form import Answers, Ask, Field, Form
from descant_tui.dialogs.saving import ask_where

__all__ = [
    "Answers",
    "Ask",
    "Choose",
    "Confirm",
    "Dialog",
    "Field",
    "FilePicker",
    "Form",
    "Report",
    "ask_where",
]
