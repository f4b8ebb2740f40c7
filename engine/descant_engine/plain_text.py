"""Text from a file or a user, made fit for a terminal, for XML and for comparing."""

import re
from unicodedata import normalize

ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # ECMA-48 control sequences, such as colours
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # control strings, such as a window's title
)
BREAKS = re.compile("[\t\v\f\r\x85\u2028\u2029]")
# Controls, overrides of the writing direction, and what XML and UTF-8 cannot hold.
UNPRINTABLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Without anything that a terminal would obey. Lines are kept."""
    return UNPRINTABLE.sub("", BREAKS.sub(" ", ESCAPES.sub("", text.replace("\r\n", "\n"))))


def plain(text: str) -> str:
    """Printable, with accents composed as a keyboard types them, not as macOS stores them."""
    return text if text.isascii() and text.isprintable() else normalize("NFC", printable(text))


def plain_line(text: str) -> str:
    return plain(text).replace("\n", " ")
