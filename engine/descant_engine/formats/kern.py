"""Humdrum **kern. The rightmost spine is the top part, and a split spine is a shared staff.

Kern pitches are sounding pitches, whatever the instrument or 8va line.
"""

import re

from descant_engine.errors import DescantError
from descant_engine.formats.decoding import decoded
from descant_engine.formats.kern_spines import SpineReader
from descant_engine.formats.limits import check_notes
from descant_engine.formats.notation import CREATOR, WrittenScore
from descant_engine.music import Score


def read(data: bytes, name: str) -> list[Score]:
    text = decoded(data)
    if "**kern" not in text:
        raise DescantError("it has no **kern spine.")
    check_notes(text.count("\n"))
    reader, pieces = SpineReader(WrittenScore(name)), list[SpineReader]()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.startswith("!"):
            reader.comment(line)
        if not line.strip() or line.startswith("!") or not (reader.spines or line.startswith("**")):
            continue
        try:
            reader.line(re.split(r" *\t\s*", line.strip()))
        except DescantError as error:
            raise DescantError(f"line {number} {error}") from error
        if not reader.spines:  # Every spine has ended; another piece may follow.
            reader.written.verbatim = f"!!!ENC: {CREATOR}" in text
            pieces.append(reader)
            reader = SpineReader(WrittenScore(f"{name}-{len(pieces) + 1}"))
    if reader.spines:
        raise DescantError("it is cut short: its spines do not end with *-.")
    for last in pieces[-1:]:
        last.records += reader.records
    return [piece.score() for piece in pieces]
