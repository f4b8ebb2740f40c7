"""A timeline as a MIDI file's meta events, and back."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from descant_engine.formats.midi_events import KEY_SIGNATURE, TEMPO, TIME_SIGNATURE, Track, meta
from descant_engine.formats.midi_text import annotation, annotations
from descant_engine.formats.notation import written_meter
from descant_engine.music import Bars, Chord, Key, Meter, Score, Timeline, ticks
from descant_engine.music.timeline import without_restatements

DEFAULT_MIDI_TEMPO = 120.0
MINUTE, LONGEST_BEAT = 60_000_000, 0xFFFFFF
"""In microseconds."""


def resolution_of(division: int) -> float:
    """Ticks to the quarter note. A negative division is film time: frames, and ticks a frame."""
    if division < 0:
        return -(division >> 8) * (division & 0xFF) * 60 / DEFAULT_MIDI_TEMPO
    return division


def with_timeline(score: Score, tracks: Sequence[Track], division: int) -> Score:
    """The score with the tracks' timeline, and with how far that is to be believed."""
    resolution, said = resolution_of(division), annotations(tracks)

    def events(kind: int, size: int) -> list[tuple[float, bytes]]:
        found = ((now / resolution, data) for track in tracks for now, data in track.metas(kind))
        return sorted((event for event in found if len(event[1]) >= size), key=lambda e: e[0])

    tempos = {0.0: DEFAULT_MIDI_TEMPO}
    if division > 0:
        tempos |= {
            at: _tempo(beat) for at, data in events(TEMPO, 3) if (beat := int.from_bytes(data[:3]))
        }
    meters = {
        at: meter
        for at, data in events(TIME_SIGNATURE, 2)
        if (meter := written_meter(str(data[0]), str(2 ** data[1])))
    }
    stated: dict[float, Key] = {}
    for at, data in events(KEY_SIGNATURE, 2):
        if abs(sharps := int.from_bytes(data[:1], signed=True)) <= 7 and data[1] <= 1:
            stated.setdefault(at, Key(sharps, "minor" if data[1] else "major"))
    for now, mode in said["mode"]:
        if signed := stated.get(now / resolution):
            stated[now / resolution] = Key.in_mode(signed.sharps, mode) or signed
    (_, key), *later = without_restatements(tuple(stated.items())) or ((0.0, Key()),)
    # Many programs call every signature major, and give C major to a piece with none.
    unsure = not score.verbatim and all(each.mode == "major" for each in stated.values())
    default = bool(stated) and key == Key() and not score.verbatim

    sounding = (part for part in (*score.parts, *score.unpitched) if part)
    bars = _bars(meters).opening_at(min((part.onsets[0] for part in sounding), default=0))
    if score.verbatim:
        with suppress(ValueError):
            numbers = tuple((now / resolution, int(number[:9])) for now, number in said["bar"])
            bars = replace(bars, renumbered=numbers)
        for now, _ in said["start"]:
            bars = bars.opening_at(now / resolution)
    chords = {now / resolution: Chord.parse(text) for now, text in sorted(said["chord"])}
    return replace(
        score,
        timeline=Timeline(bars, ((0.0, key), *later), tuple(tempos.items()), tuple(chords.items())),
        keyed=bool(stated) and not default,
        likely_key=key if default else None,
        hinted=tuple(at for at, _ in later if unsure),
        metered=bool(meters),
    )


def timeline_events(score: Score) -> Iterator[tuple[float, bytes]]:
    timeline = score.timeline
    for at, key in timeline.keys:
        if at or score.keyed or score.likely_key or score.signature is not None:
            sharps = key.sharps if at or score.signature is None or score.keyed else score.signature
            key = Key.in_mode(sharps, key.mode) or key
            yield at, meta(KEY_SIGNATURE, bytes([key.sharps % 256, key.mode == "minor"]))
            if key != key.tonal:
                yield at, annotation("mode", key.mode)
    if score.metered or not score.performed:
        for at, meter in score.bars.changes:
            click = max(round(24 * meter.pulse), 1)
            yield (
                at,
                meta(TIME_SIGNATURE, bytes([meter.beats, meter.unit.bit_length() - 1, click, 8])),
            )
    for at, tempo in timeline.tempos:
        yield at, meta(TEMPO, min(round(MINUTE / tempo), LONGEST_BEAT).to_bytes(3))
    for at, chord in timeline.chords:
        yield at, annotation("chord", chord)
    if score.verbatim:
        yield score.bars.start, annotation("start")
        for at, number in score.bars.renumbered:
            yield at, annotation("bar", number)


def _tempo(beat: int) -> float:
    """The shortest number that gives this many microseconds to the beat."""
    rounded = (round(MINUTE / beat, digits) for digits in range(12))
    return next(tempo for tempo in rounded if round(MINUTE / tempo) == beat)


def _bars(meters: dict[float, Meter]) -> Bars:
    changes = [(0.0, meters.get(0, Meter()))]
    for onset, meter in meters.items():
        start, old = changes[-1]
        if meter != old or ticks(onset - start) % ticks(old.bar):
            changes.append((onset, meter))
    return Bars(tuple(changes))
