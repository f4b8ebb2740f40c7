"""Text in MIDI files: words, karaoke, and annotations for what MIDI has no event of its own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.formats.midi_events import COPYRIGHT, LYRIC, TEXT, Track, meta
from descant_engine.formats.notation import CREATOR
from descant_engine.music import Header, Part, ticks

ANNOTATION = re.compile(rf"{CREATOR} (?:([a-z][a-z ]*\d{{0,2}}): ?(.*)|[0-9a-f]+)", re.DOTALL)
"""A text event such as `Descant chord: G7`, or the seal."""
PHRASE_END = "Phrase end"
"""A marker at the onset of a phrase's last note."""
REACH = 0.5
"""Quarter notes by which a syllable may miss its note."""
BREAKS = "/\\ \t\r\n"
"""What parts words. Karaoke starts a line with a slash, and a verse with a backslash."""


def seal(times: Iterable[int]) -> str:
    """Descant's signature, from the ticks of its note events. It holds until they are moved."""
    return f"{CREATOR} {sum(times):x}"


def annotation(subject: str, value: object = "") -> bytes:
    return meta(TEXT, f"{CREATOR} {subject}: {value}")


def annotations(tracks: Sequence[Track]) -> dict[str, list[tuple[int, str]]]:
    """By subject, each annotation's tick and value."""
    found = defaultdict(list)
    for track in tracks:
        for now, text in track.texts(TEXT):
            if (match := ANNOTATION.fullmatch(text)) and match[1]:
                found[match[1]].append((now, match[2]))
    return found


def tidy(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def read_header(tracks: Sequence[Track], sequence_name: str) -> Header:
    said = annotations(tracks)
    karaoke = [tidy(t[2:]) for track in tracks for _, t in track.texts(TEXT) if t[:2] == "@T"]
    credits = [
        (role, text) for _, credit in said["credit"] for role, _, text in [credit.partition(": ")]
    ]
    credits += [("artist", text) for text in karaoke[1:2]]
    credits += [("rights", tidy(text)) for track in tracks for _, text in track.texts(COPYRIGHT)]
    return Header(
        "" if said["untitled"] else next(iter(karaoke), sequence_name),
        tuple(dict.fromkeys(credit for credit in credits if credit[1])),
        tuple(line for _, line in said["verse"]),
    )


def lyrics(tracks: Sequence[Track]) -> dict[int, list[tuple[int, str]]]:
    """Each track's lyric events or, in a karaoke file with none, its text events."""
    found = {number: sung for number, track in enumerate(tracks) if (sung := track.texts(LYRIC))}
    texts = [track.texts(TEXT) for track in tracks]
    if found or not any(text[:2] in ("@K", "@T") for each in texts for _, text in each):
        return found
    sung_texts = [
        [(now, text) for now, text in each if text[:1] != "@" and not ANNOTATION.fullmatch(text)]
        for each in texts
    ]
    number = max(range(len(tracks)), key=lambda number: len(sung_texts[number]))
    return {number: sung_texts[number]}


def with_words(
    parts: Sequence[Part], homes: Sequence[int], tracks: Sequence[Track], resolution: float
) -> list[Part]:
    """`homes` are the parts' tracks. Words in a track with no notes go to the part that fits."""
    parts, sung = list(parts), lyrics(tracks)
    for number, track in enumerate(tracks):
        words = [(now, 0, text) for now, text in _syllables(sung.get(number, []))]
        for subject, said in annotations([track]).items():
            if verse := re.fullmatch(r"words ([1-9]\d?)", subject):
                words += [(now, int(verse[1]) - 1, text) for now, text in said]
        if not (words and parts):
            continue
        times = np.array([now for now, _, _ in words]) / resolution
        near = [at for at, home in enumerate(homes) if home == number] or range(len(parts))
        best = min(near, key=lambda at: (_nearest(parts[at], times)[1].sum(), len(parts[at])))
        if (part := parts[best]).syllables is not None:
            continue
        column = np.full((len(part), 1 + max(verse for _, verse, _ in words)), "", dtype=object)
        for note, miss, (_, row, text) in zip(*_nearest(part, times), words, strict=True):
            if miss < REACH:
                before = column[note, row]
                column[note, row] = (
                    before[:-1] if before[-1:] == "-" else before and f"{before} "
                ) + text
        parts[best] = replace(part, syllables=column if (column != "").any() else None)
    return parts


def word_events(part: Part) -> Iterator[tuple[float, bytes]]:
    """Lyric events hold one verse, so the others are annotations."""
    if part.syllables is not None:
        for note, verse in np.argwhere(part.syllables != "").tolist():
            text = part.syllables[note, verse]
            if verse or text == "_":
                yield part.onsets[note], annotation(f"words {verse + 1}", text)
            else:
                yield part.onsets[note], meta(LYRIC, text if text.endswith("-") else f"{text} ")


def _syllables(events: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Some programs mark the ends of words with spaces, and others the joins with hyphens."""
    texts = [text.replace("\0", "") for _, text in events]
    spaced = sum(" " in (text[:1], text[-1:]) for text in texts) > len(texts) / 10
    for (now, _), text, after in zip(events, texts, [*texts[1:], " "], strict=False):
        if plain := tidy(text.strip(BREAKS)):
            joins = spaced and text[-1] not in BREAKS + "-_" and after[:1] not in BREAKS
            yield now, plain + "-" * joins


def _nearest(part: Part, times: Floats) -> tuple[Ints, Floats]:
    """For each time, the top note that starts nearest to it, and how far off that is."""
    tops = np.unique(ticks(part.onsets), return_index=True)[1]
    onsets = part.onsets[tops]
    notes = tops[np.searchsorted((onsets[:-1] + onsets[1:]) / 2, times)]
    return notes, np.abs(part.onsets[notes] - times).clip(max=REACH)
