"""What a judge hears and is asked. The wording follows Pearce and Wiggins (2007, section 3.3.3)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.music import Accompaniment, Melody, Part, Score
from descant_engine.sound import Performance, perform
from descant_engine.study.ratings import HIGHEST, LOWEST, POINTS

ORDERS = ("fresh", "counterbalanced")
GROUPS = ("forward", "reverse")
TEMPO = 90.0
PAPER_SYSTEMS = ("A", "B", "C")
PAPER_BASES = tuple(f"chorales/bwv{number}" for number in (260, 310, 359, 361, 377, 409, 427))

SUCCESS, RECOGNISED, COMMENT = "success", "recognised", "comment"
ANY_STYLE = "a melody in its style"
FURTHER_SCALES = {
    "appeal": "How much does the melody appeal to you?",
    "originality": "How original is the melody?",
}
HOW_TO_JUDGE = """\
Judge the composition and not the performance: its style, its sense of key, its shape and \
intervals, and its form. Use the whole scale, keeping 1 and 7 for extreme cases."""
INSTRUCTIONS = f"""\
You will hear a series of melodies. Listen to the whole of each, as often as you like, and then \
rate it from 1 (low) to 7 (high). There is no time limit.

{HOW_TO_JUDGE}

You may stop at any point and carry on later."""
FAMILIARITIES = ("high", "medium", "low")
QUESTIONNAIRE = {
    "age": "Your age",
    "sex": "Your sex",
    "training": "Years of musical training",
    "familiarity": "Familiarity with the style",
}


@dataclass(frozen=True)
class Stimulus:
    melody: Melody
    name: str
    system: str = ""
    base: str = ""
    practice: bool = False

    @property
    def chords(self) -> Part | None:
        """None unless the study is accompanied. Each phrase strikes its first chord afresh."""
        melody = self.melody
        if not melody.timeline.chords:
            return None
        from descant_engine.harmony.chord_part import chord_part, default_pattern

        starts = melody.onsets[melody.phrase_starts].tolist()
        chords = {at: melody.timeline.chord_at(at) for at in starts} | dict(melody.timeline.chords)
        restated = melody.with_timeline(chords=tuple(sorted(chords.items())))
        return chord_part(restated, default_pattern(melody))

    @property
    def performance(self) -> Performance:
        """Once through, at one tempo, with accents and a beat's rest after each phrase."""
        plain = unaccompanied(self.melody).with_timeline(
            tempos=((0.0, self.melody.tempo),), repeats=(), endings=()
        )
        if chords := self.chords:
            under, tune = Score("", (chords,)), plain.score().parts[0]
            others = Accompaniment(under, 0, tune, plain.onsets, np.zeros((2, 1)))
            plain = replace(plain, accompaniment=others)
        return perform(plain, accents=True, phrase_rests=True, accompanied=bool(chords))


def unaccompanied(melody: Melody) -> Melody:
    """Without its chords and other parts, which a system might otherwise follow."""
    return replace(melody.with_timeline(chords=()), accompaniment=None)


def style_of(corpus: str) -> str:
    return "a chorale melody" if corpus == "chorales" else ANY_STYLE


def parse_bases(text: str) -> int | tuple[str, ...]:
    """A number of bases to draw, or `paper` for the paper's seven."""
    if text.casefold() == "paper":
        return PAPER_BASES
    if not (text.isdecimal() and len(text) < 9):
        raise DescantError(f"'{text}' is not a number of bases, or 'paper'.")
    return int(text)


def scales(further: Iterable[str] = (), style: str = ANY_STYLE) -> dict[str, str]:
    """Stylistic success, then each further scale: a built-in one's name, or `name=question`."""
    made = {SUCCESS: f"How successful is the composition as {style}?"}
    for text in further:
        name, _, question = (part.strip() for part in text.partition("="))
        name = name.casefold()
        if not (question := question or FURTHER_SCALES.get(name) or made.get(name, "")):
            error = unknown("scale", name, FURTHER_SCALES)
            raise DescantError(f"{error} Or write your own as 'name=question'.")
        made[name] = question
    return made


@dataclass(frozen=True)
class Protocol:
    scales: dict[str, str] = field(default_factory=scales)
    """Each seven-point scale's name and question."""
    order: str = "fresh"
    recognition: bool = True
    questionnaire: bool = True

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise unknown("order", self.order, ORDERS)
        if SUCCESS not in self.scales:
            raise DescantError(f"Every study has the scale '{SUCCESS}'.")
        if self.scales.keys() & {"", RECOGNISED, COMMENT}:
            raise DescantError(f"A scale needs a name, other than {RECOGNISED} or {COMMENT}.")

    def wording(self, question: str) -> str:
        return {
            RECOGNISED: "Do you recognise the melody?",
            COMMENT: "Why did you rate it so?",
            **self.scales,
        }[question]


def check_answer(question: str, value: object) -> None:
    if question == COMMENT:
        if not isinstance(value, str):
            raise DescantError("A comment must be text.")
    elif question == RECOGNISED:
        if value not in (False, True):
            raise DescantError("Whether a melody is recognised is yes or no.")
    elif value not in POINTS:
        raise DescantError(f"A rating is a whole number from {LOWEST} to {HIGHEST}, not {value!r}.")


def check_questionnaire(answers: Mapping[str, str]) -> dict[str, str]:
    """The answers, tidied. Any of them may be left empty."""
    if extra := answers.keys() - QUESTIONNAIRE.keys():
        raise unknown("question", extra.pop(), QUESTIONNAIRE)
    tidy = {question: answers.get(question, "").strip() for question in QUESTIONNAIRE}
    for question in ("age", "training"):
        years = tidy[question]
        if years and not (years.isdecimal() and len(years) <= 3 and int(years) <= 120):
            raise DescantError(f"Give your {question} in whole years, or leave it empty.")
    tidy["familiarity"] = tidy["familiarity"].casefold()
    if tidy["familiarity"] not in ("", *FAMILIARITIES):
        raise unknown("familiarity", tidy["familiarity"], FAMILIARITIES)
    return tidy
