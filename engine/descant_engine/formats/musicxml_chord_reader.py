"""MusicXML's `<harmony>` as a chord symbol."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from descant_engine.formats.chord_kinds import KINDS
from descant_engine.music import NO_CHORD, Chord

# fmt: off
SUFFIXES = {kind: suffix for suffix, kind in KINDS.items()} | {
    "dominant-seventh": "7", "augmented-ninth": "aug9", "half-diminished-seventh": "m7b5",
    "minor-major": "mmaj7", "minor-major-seventh": "mmaj7", "suspended-fourth-seventh": "7sus4",
}
"""For the standard's kinds, and some that programs write besides."""
# fmt: on


def chord_of(harmony: Element) -> Chord | None:
    """None for an element with nothing to print."""
    kind = harmony.find("kind")
    name, printed = ("", "") if kind is None else ((kind.text or "").strip(), kind.get("text", ""))
    root, bass = _pitch(harmony, "root"), _pitch(harmony, "bass")
    below = f"/{bass}" if bass else ""
    if name == "none":
        return Chord.parse(printed) if printed.strip() else NO_CHORD
    if not root:
        numeral = harmony.findtext("function") or harmony.findtext("numeral/numeral-root", "")
        return Chord(None, text) if (text := (numeral + printed).strip()) else None
    if name not in SUFFIXES and (printed or not harmony.findall("degree")):
        unnamed = harmony.find("root/root-step[@text='']") is not None
        suffix = printed or ("" if name == "other" else name)
        return Chord.parse(printed if unnamed and printed else root + suffix + below)
    suffix = SUFFIXES.get(name, name.replace("other", ""))
    plain = dict(Chord.parse(f"C{suffix}").degrees)
    suffix += "".join(_modifier(degree, plain) for degree in harmony.iterfind("degree"))
    chord = _chord(root, suffix, below)
    # The printed text is the author's own name for it, if it says the same.
    own = _chord("C", printed)
    return replace(chord, suffix=own.suffix) if own.degrees == chord.degrees != () else chord


def _chord(root: str, suffix: str, below: str = "") -> Chord:
    return Chord.parse(root + (f"({suffix})" if suffix[:1] in ("b", "#") else suffix) + below)


def _pitch(harmony: Element, tag: str) -> str:
    step = harmony.findtext(f"{tag}/{tag}-step", "").strip().upper()
    return step and step + _signs(float(harmony.findtext(f"{tag}/{tag}-alter") or 0))


def _modifier(degree: Element, plain: dict[int, int]) -> str:
    number = int(degree.findtext("degree-value") or 0)
    alter = float(degree.findtext("degree-alter") or 0)
    verb = degree.findtext("degree-type", "").strip()
    if verb == "subtract":
        return f"no{number}"
    if verb == "alter":  # From the kind's own degree. In a symbol, a plain seventh is minor.
        alter += plain[number] + (number == 7) if number in plain else 0
        return f"{_signs(alter)}{number}" if alter else f"no{number}add{number}"
    return f"{'add' * (not alter or number in plain)}{_signs(alter)}{number}"


def _signs(alter: float) -> str:
    steps = max(-2, min(round(alter), 2))
    return "#" * steps + "b" * -steps
