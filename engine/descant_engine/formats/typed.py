"""A melody typed on one line, in ABC with any chord symbols, or in music21's tinyNotation."""

import re

from descant_engine.errors import DescantError
from descant_engine.formats import abc
from descant_engine.music import Score

NAME = "typed"
FIELD = re.compile(
    r"(?:^|(?<=[\s;]))(?:[XLMQ]: ?[^\s;]+"
    r"|K: ?[^\s;]+(?: (?i:m[aij]|dor|phr|lyd|loc|aeo|ion)\w*)?);?"
)


def read(text: str) -> Score | None:
    """The melody, or None if the text is more likely a mistyped name."""
    if found := re.match(r"(?is)\s*(?:tiny(?:notation)?:|(?=\d+/\d+\s))(.*)", text):
        from descant_engine.formats.tiny import read_tiny

        return read_tiny(found[1], NAME)
    declared = re.match(r"(?i)\s*abc:", text)
    text = text[declared.end() if declared else 0 :].replace("\\n", "\n")
    lines = text if "\n" in text else FIELD.sub(lambda found: f"\n{found[0].rstrip(';')}\n", text)
    tune = abc.Tune(lines.splitlines())
    score = tune.score(NAME)
    if declared or re.search(r"\||[KLM]:", text):
        if tune.strays:
            raise DescantError(f"'{tune.strays[0]}' is not ABC. Type a tune like 'K:G GABc|d4'.")
        if not any(score.parts):
            raise DescantError("That has no notes. Type a tune like 'K:G GABc|d4'.")
        return score
    notes = re.sub(r'"[^"]*"', " ", text)
    plain = re.fullmatch(r"[A-Gza-g\d\s^_=,'/<>()\[\]-]+", notes) and re.search(
        r"\s|[A-G]{3}", notes
    )
    return score if plain and not tune.strays and sum(map(len, score.parts)) > 1 else None
