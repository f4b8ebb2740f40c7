"""Playing, looping and A/B listening."""

from descant_engine.harmony.backing import plays_chords
from descant_engine.harmony.chord_editing import with_chord
from descant_engine.harmony.chord_part import PATTERNS, default_pattern
from descant_engine.music import Chord, Melody, editing
from descant_engine.sound import Performance, Playback
from descant_tui.screens.compose.state import ComposeState

Span = tuple[float | None, float | None]


def in_same_pass(performance: Performance, playback: Playback) -> Performance:
    return performance.in_same_pass(playback.performance, playback.elapsed)


class Transport:
    def __init__(self, state: ComposeState) -> None:
        self._state, self._app, self._sound = state, state.app, state.app.session.sound
        self._playback: Playback | None = None
        self._heard: Melody | None = None
        self._span: Span = (None, None)
        self._looping = False
        state.observe(self._follow_edits)

    @property
    def _playing(self) -> bool:
        return bool(self._playback and self._playback.playing)

    def toggle(self) -> None:
        if self._sound.position is None:
            self._start(self._selected())
        else:
            self._sound.stop()

    def play_from_cursor(self) -> None:
        self._start((float(self._state.melody.onsets[self._state.note]), None))

    def loop(self) -> None:
        self._start(self._selected(), looping=True)

    def swap(self) -> None:
        if self._playing:
            self._state.hearing_reference ^= True
            self._play(resume=True)
        else:
            self._start(self._selected(), reference=True)

    def pin(self) -> None:
        state, melody = self._state, self._state.sketch.melody
        state.pinned = None if _sound_alike(state.reference, melody) else melody
        self._app.notify(f"A/B now compares with {state.reference.name}.")
        state.publish()

    def mute(self) -> None:
        if not self._state.has_backing:
            self._app.notify("This melody has no other parts, and no chords.", timeout=2)
            return
        self._state.muted ^= True
        self._sound.accompany(not self._state.muted)
        self._play(resume=True) if self._playing else self._state.publish()

    def change_pattern(self) -> None:
        """Go round the patterns, and back to the one that suits each melody."""
        melody, choices = self._state.melody, (None, *PATTERNS)
        pattern = choices[(choices.index(self._sound.pattern) + 1) % len(choices)]
        self._sound.use_pattern(pattern)
        news = f"Chords: {pattern or f'as suits the melody ({default_pattern(melody.tune)})'}."
        if not plays_chords(melody) and melody.timeline.has_chords:
            news += " Until they are changed, the original parts play instead."
        self._app.clear_notifications()
        self._app.notify(news, timeout=3)
        if self._playing:
            self._play(resume=True)

    def hear_chord(self, onset: float, chord: Chord, passage: bool) -> None:
        """Play the note at the cursor over a chord, or the bars on either side of it too."""
        state = self._state
        melody = with_chord(state.sketch.melody, onset, chord).with_timeline(reharmonised=True)
        meter, note_end = (
            melody.bars.meter_at(onset),
            editing.span(melody, range(state.note + 1))[1],
        )
        start, end = onset, max(note_end, onset + meter.pulse)
        if passage:
            barline = onset - float(melody.bars.locate(onset)[1])
            start, end = max(0, barline - meter.bar), barline + 2 * meter.bar
        heard = self._sound.performance(melody, None, True, None if passage else "held")
        self._sound.play(heard, start, end)

    def hear_passage(self, note: int, pitch: int) -> None:
        """Play a note with its neighbours, at the given pitch."""
        melody = editing.with_pitch(self._state.sketch.melody, [note], pitch)
        passage = range(max(0, note - 3), min(note + 2, len(melody)))
        self._sound.play(melody, *editing.span(melody, passage))

    def poll(self) -> float | None:
        """The place that is sounding. A loop that was joined part way starts again from here."""
        if self._playback and not self._playing:
            again, self._playback = self._looping and self._playback.finished, None
            self._state.hearing_reference &= again
            with self._app.plain_errors():
                self._play() if again else self._state.publish()
        return self._sound.position

    def _selected(self) -> Span:
        notes = self._state.selection
        return editing.span(self._state.melody, notes) if notes else (None, None)

    def _start(self, span: Span, looping: bool = False, reference: bool = False) -> None:
        self._span, self._looping, self._state.hearing_reference = span, looping, reference
        self._play()

    def _play(self, resume: bool = False) -> None:
        state, (start, end) = self._state, self._span
        self._heard = state.sketch.melody
        melody = state.reference if state.hearing_reference else state.melody
        performance = self._sound.performance(melody)
        if resume and self._playback:
            performance, start = in_same_pass(performance, self._playback), self._playback.position
        loop = self._looping and not resume
        self._playback = self._sound.play(performance, start, end, loop=loop)
        state.publish()

    def _follow_edits(self) -> None:
        """The music plays on from the same place, in the melody that is now shown."""
        melody = self._state.sketch.melody
        if self._playing and self._heard and not _sound_alike(self._heard, melody):
            self._state.hearing_reference = False
            self._play(resume=True)


def _sound_alike(one: Melody, other: Melody) -> bool:
    return one.same_notes(other) and one.timeline.chords == other.timeline.chords
