"""The choices that a user has. Light to import, so that help text can name them."""

import math
import re

from descant_engine.errors import DescantError, unknown

METHODS = {
    "learned": "networks trained on labelled orchestral scores",
    "entropy": "the most complex voice, as in the paper",
    "highest": "the highest note",
}
MEASURES = {
    "C": "entropy of pitch class",
    "I": "entropy of interval",
    "D": "entropy of duration",
    "CID": "weighted mean of C, I and D",
    "CD": "joint entropy of pitch class and duration",
    "ID": "joint entropy of interval and duration",
    "LZ": "size after Lempel-Ziv compression",
    "surprise": "total surprise under the short-term model",
}
PAPER_MEASURES = ("C", "I", "D", "CID", "CD", "ID")
PAPER_WINDOWS = (1.0, 2.0, 3.0, 4.0)
METHOD, MEASURE, WINDOW = "learned", "CD", 2.0
EXPORTS = (".csv", ".png", ".svg", ".pdf", ".mid", ".midi")


def parse_method(text: str) -> str:
    if text.casefold() not in METHODS:
        raise unknown("method", text, METHODS)
    return text.casefold()


def parse_measure(text: str) -> str:
    """Takes the paper's spelling too, such as `H_C,D`."""
    plain = re.sub(r"^h_?|[,\s]", "", text.casefold())
    for measure in MEASURES:
        if measure.casefold() == plain:
            return measure
    raise unknown("measure", text, MEASURES)


def check_window(seconds: float) -> None:
    if not 0 < seconds < math.inf:
        raise DescantError(f"The window must be a number of seconds above zero, not {seconds:g}.")
