"""What a piece says, in plain values that can be compared after a round trip."""

from descant_engine.music import ticks


def contents(score):
    timeline, bars = score.timeline, score.bars
    start = int(ticks(bars.start))

    def timed(changes):
        return list({max(int(ticks(onset)), start): value for onset, value in changes}.items())

    def notes(column):
        return sorted(
            (index, int(ticks(part.onsets[note])), *column(part, note))
            for index, part in enumerate(filter(None, score.parts))
            for note in range(len(part))
            if column(part, note)
        )

    def marked(name):
        return notes(lambda p, n: getattr(p, name) is not None and getattr(p, name)[n] and [1])

    def words(part, note):
        verses = [] if part.syllables is None else part.syllables[note]
        return [(verse, text) for verse, text in enumerate(verses) if text]

    lines = bars.lines(score.end)
    return {
        "title": score.header.title or score.name,
        "credits": sorted((role, text.split()) for role, text in score.header.credits),
        "verses": score.header.verses,
        "notes": notes(lambda p, n: (int(ticks(p.durations[n])), int(p.pitches[n]))),
        "words": notes(words),
        "fermatas": marked("fermatas"),
        "phrase ends": [end for end in marked("phrase_ends") if end[0] == 0],
        "pickup": start,
        "bars": [
            (int(ticks(line)), str(bars.meter_at(line)), number)
            for line, number in zip(lines, bars.numbers(lines).tolist(), strict=True)
        ],
        "keys": timed(timeline.keys),
        "tempos": [(time, round(tempo)) for time, tempo in timed(timeline.tempos)],
        "chords": [
            (time, (chord.root, chord.degrees or chord.suffix, chord.bass))
            for time, chord in timed(timeline.chords)
        ],
        "repeats": [(*ticks(r[:2]).clip(start).tolist(), r.times) for r in timeline.repeats],
        "endings": [(*ticks(e[:2]).tolist(), e.passes) for e in timeline.endings],
    }


def differences(score, other):
    ours, theirs = contents(score), contents(other)
    return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}
