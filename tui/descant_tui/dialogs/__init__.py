"""Questions for the user. Show one with `app.ask(dialog, then)`. All their text is plain."""

from descant_tui.dialogs.base import Confirm, Dialog, Report
from descant_tui.dialogs.choose import Choose
from descant_tui.dialogs.files import FilePicker
from descant_tui.dialogs.form import Ask, Field, Form

__all__ = ["Ask", "Choose", "Confirm", "Dialog", "Field", "FilePicker", "Form", "Report"]
