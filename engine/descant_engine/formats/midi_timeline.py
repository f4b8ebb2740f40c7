"""A timeline as a MIDI file's meta events, and back."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from descant_engine.formats.limits import check_length
from descant_engine.formats.midi_events import KEY_SIGNATURE, TEMPO, TIME_SIGNATURE, Track, meta
from descant_engine.formats.midi_text import annotation, annotations
from descant_engine.formats.notation import written_meter
from descant_engine.music import TICKS, Bars, Chord, Key, Meter, Score, Timeline, ticks
from descant_engine.music.timeline import without_restatements

DEFAULT_MIDI_TEMPO = 120.0
MINUTE, LONGEST_BEAT = 60_000_000, 0xFFFFFF
"""In microseconds."""
LATE = 0.1
"""Quarter notes by which a signature may miss its barline, or the first tempo the start."""


def in_metrical_time(division: int, tracks: list[Track]) -> tuple[int, list[Track]]:
    """Ticks to the quarter note, and the tracks in those ticks.

    A negative division is film time, in frames and ticks a frame. The tempos make beats of it.
    """
    if division > 0:
        return division, tracks
    frames = -(division >> 8)
    second = (30 / 1.001 if frames == 29 else frames) * (division & 0xFF)
    found = {now: data for track in tracks for now, data in track.metas(TEMPO) if len(data) >= 3}
    beats = {0: round(MINUTE / DEFAULT_MIDI_TEMPO)}
    beats |= {now: beat for now in sorted(found) if (beat := int.from_bytes(found[now][:3]))}
    starts, rates = np.array(list(beats)), 1e6 / second / np.array(list(beats.values()))
    elapsed = np.append(0, np.cumsum(np.diff(starts) * rates[:-1]))

    def retimed(track: Track) -> Track:
        times = np.array([note[0] for note in track.notes] + [now for now, _ in track.events])
        section = np.searchsorted(starts, times, side="right") - 1
        quarters = elapsed[section] + (times - starts[section]) * rates[section]
        check_length(quarters.max(initial=0))
        moved = iter(ticks(quarters).tolist())
        notes = [(next(moved), *note[1:]) for note in track.notes]
        return Track(notes, [(next(moved), message) for _, message in track.events])

    return TICKS, [retimed(track) for track in tracks]


def with_timeline(score: Score, tracks: Sequence[Track], resolution: int) -> Score:
    """The score with the tracks' timeline, and with how far that is to be believed."""
    said = annotations(tracks)

    def events(kind: int, size: int) -> list[tuple[float, bytes]]:
        found = ((now / resolution, data) for track in tracks for now, data in track.metas(kind))
        return sorted((event for event in found if len(event[1]) >= size), key=lambda e: e[0])

    tempos = {
        at: _tempo(beat) for at, data in events(TEMPO, 3) if (beat := int.from_bytes(data[:3]))
    }
    opening = min(tempos, default=LATE)
    tempos = {0.0: tempos.pop(opening) if opening < LATE else DEFAULT_MIDI_TEMPO} | tempos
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
    start = min((part.onsets[0] for part in sounding), default=0)
    bars = _bars(meters, start, 0 if score.verbatim else LATE).opening_at(start)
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


def _bars(meters: dict[float, Meter], first_note: float, leeway: float) -> Bars:
    changes = [(0.0, Meter())]
    for number, (onset, meter) in enumerate(meters.items()):
        start, old = changes[-1]
        barline = start + round((onset - start) / old.bar) * old.bar
        if abs(onset - barline) < leeway:
            onset = barline
        # A first signature may come after some silent bars, in which instruments are set up.
        opens = not number and onset <= first_note and not ticks(onset) % ticks(meter.bar)
        if onset == start or opens:
            changes[-1] = start, meter
        elif meter != old or ticks(onset - start) % ticks(old.bar):
            changes.append((onset, meter))
    return Bars(tuple(changes))
