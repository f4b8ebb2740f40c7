"""A melody with the parts that go with it, ready to be written. The tune is always part 1."""

from dataclasses import replace

from descant_engine.errors import unknown
from descant_engine.formats import WRITERS
from descant_engine.harmony.backing import plays_chords
from descant_engine.harmony.chord_part import chord_part
from descant_engine.music import Melody, Part, Score

ACCOMPANIMENTS = ("original", "chords", "choir", "none")


def arranged(
    melody: Melody, suffix: str, accompany: str | None = "original", pattern: str | None = None
) -> Score:
    """With no `accompany`, a descant has its tune, and any other melody is alone."""
    match accompany:
        case "none":
            return melody.score()
        case None:
            return replace(melody.score(), parts=_lines(melody))
        case "original":
            return _original(melody, suffix)
        case "chords":
            parts = filter(None, (*_lines(melody), chord_part(melody.tune, pattern)))
            return replace(_with_symbols(melody).score(), parts=tuple(parts))
        case "choir":
            return _choir(melody)
    raise unknown("accompaniment", accompany, ACCOMPANIMENTS)


def _lines(melody: Melody) -> tuple[Part, ...]:
    """The tune, and then any descant."""
    if not melody.is_descant:
        return melody.score().parts
    descant, tune, *_ = melody.score(accompanied=True).parts
    return tune, descant


def _with_symbols(melody: Melody) -> Melody:
    """To ask for a part made from inferred chords is to ask for their symbols too."""
    return melody.with_timeline(chords_inferred=False)


def _original(melody: Melody, suffix: str) -> Score:
    """MIDI that came from MIDI keeps the file's own times, bars and tempos."""
    score, others = melody.score(accompanied=True), melody.accompaniment
    if others and score.parts[1 + others.cantus :] and plays_chords(melody):
        chords = others.score.timeline.moved(others.in_melody).chords
        remark = "The original parts keep their own harmony. For yours, accompany with chords."
        score = replace(score, timeline=replace(score.timeline, chords=chords), remarks=(remark,))
    if melody.is_descant:
        return replace(score, parts=(*_lines(melody), *score.parts[2:]))
    if not (others and others.score.performed and WRITERS.get(suffix.lower()) == "midi_writer"):
        return score
    played = others.around(melody)
    timeline = replace(played.timeline, chords=score.timeline.moved(others.in_score).chords)
    return replace(
        played, name=melody.name, header=melody.header, timeline=timeline, remarks=score.remarks
    )


def _choir(melody: Melody) -> Score:
    """Under a descant, the sopranos keep the tune."""
    from descant_engine.harmony.choir import choir

    timeline, descant = melody.timeline, _lines(melody)[1:]
    chords = tuple(each for each in timeline.chords if each[1].understood and timeline.has_chords)
    score = choir(_with_symbols(melody.tune).with_timeline(chords=chords))
    soprano, *lower = score.parts
    above = (Part("Descant", **line.columns, instrument=soprano.instrument) for line in descant)
    return replace(score, parts=(soprano, *above, *lower))
