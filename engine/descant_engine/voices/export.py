"""Taking an analysis away: the curves as CSV or a plot, the foreground as MIDI or a melody."""

import io
import math
import warnings
from dataclasses import replace

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.errors import DescantError
from descant_engine.formats.spreadsheet import format_sheet
from descant_engine.music import TICKS, Score, ticks
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.parameters import EXPORTS, MEASURES
from descant_engine.voices.top_notes import TopNotes

ACCENT, INK, FAINT = "#c25a00", "#1c64a3", "#b9c3cf"


def render(analysis: VoiceAnalysis, suffix: str) -> str | bytes:
    if (suffix := suffix.lower()) not in EXPORTS:
        raise DescantError(f"End the file's name in one of {' '.join(EXPORTS)}, not '{suffix}'.")
    if suffix == ".csv":
        return _curves(analysis)
    if suffix in (".mid", ".midi"):
        from descant_engine.formats import midi_writer

        score = analysis.notes.score
        line = analysis.notes.line(analysis.foreground, score.name)
        return midi_writer.write(replace(score, parts=(line,), unpitched=()))
    return _plot(analysis, suffix[1:])


def excerpt(notes: TopNotes, chosen: Bools, name: str) -> Score:
    """The chosen notes as one line, over what else sounds from its first bar to its end."""
    score, order = notes.score, notes.in_order(chosen)
    # Where two voices overlap, the newcomer takes over.
    room = np.diff(notes.onsets[order], append=score.end)
    taken = np.isin(np.arange(len(notes)), order[ticks(room) > 0])
    line = notes.line(taken, name)
    line = replace(line, durations=np.minimum(line.durations, room[ticks(room) > 0]))
    score = replace(score, name=name, parts=(line, *notes.without(taken)))
    barline = float(score.bars.lines(line.onsets[0] + 1 / TICKS)[-1])
    if not barline and line.end > notes.barlines[-1]:
        return score  # It is the whole piece, so its repeats still hold.
    span = [(barline, line.end)]
    return replace(
        score,
        parts=tuple(part.spliced(span) for part in score.parts),
        unpitched=tuple(part.spliced(span) for part in score.unpitched),
        timeline=score.timeline.spliced(span),
        hinted=tuple(onset - barline for onset in score.hinted if barline < onset < line.end),
    )


def _curves(analysis: VoiceAnalysis) -> str:
    """A row for each period. Voices go by number as well, since they may share a name."""
    prominence, voices = analysis.prominence, analysis.notes.separation
    seconds, leaders = (prominence.edges / 1000).tolist(), prominence.leaders

    def leading(indices: Ints) -> list[int | str]:
        return [number or "" for number in ((indices[leaders] + 1) * (leaders >= 0)).tolist()]

    columns = {"start_s": seconds[:-1], "end_s": seconds[1:], "most_complex": leading(voices.parts)}
    for number, name, bits in zip(voices.numbers, voices.names, prominence.bits.T, strict=True):
        columns[f"{number} {name}"] = ["" if math.isnan(b) else round(b, 4) for b in bits.tolist()]
    if voices.ranks.any():
        columns["most_complex_voice"] = leading(voices.ranks)
    return format_sheet(list(columns), zip(*columns.values(), strict=True))


def _plot(analysis: VoiceAnalysis, kind: str) -> bytes:
    """The piano roll, above a lane for each voice that is filled in where it is foreground."""
    from matplotlib import rc_context
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    notes, chosen, prominence = analysis.notes, analysis.foreground, analysis.prominence
    parts, edges = np.unique(notes.parts), prominence.edges / 1000
    lanes = max(2.0, 0.32 * len(parts))
    segments = np.stack([notes.starts / 1000, notes.pitches, notes.stops / 1000, notes.pitches], 1)
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((12, 3.8 + lanes), layout="constrained")
        roll, curves = figure.subplots(2, sharex=True, height_ratios=[3, lanes])
        for drawn, colour, width in (~chosen, FAINT, 1.5), (chosen, ACCENT, 3):
            lines = list(segments[drawn].reshape(-1, 2, 2))
            roll.add_collection(LineCollection(lines, colors=colour, linewidths=width))
        roll.set(xlim=(0, edges[-1]), ylim=(notes.pitches.min() - 2, notes.pitches.max() + 2))
        roll.set(ylabel="MIDI pitch", title=f"{notes.score.name}: {analysis.method} foreground")
        top = max(1.0, float(np.nanmax(prominence.bits)))
        for lane, part in enumerate(parts):
            curve = 0.9 * np.append(prominence.bits[:, part], np.nan) / top - lane
            own = chosen & (notes.parts == part)
            begun, ended = (
                np.searchsorted(np.sort(times[own]), prominence.edges, side="right")
                for times in (notes.starts, notes.stops)
            )
            curves.axhline(-lane, color=FAINT, linewidth=0.4)
            curves.stairs(curve[:-1], edges, baseline=None, color=INK, linewidth=0.8)
            filled = np.where(begun > ended, np.nan_to_num(curve, nan=-lane), -lane)
            curves.fill_between(edges, -lane, filled, step="post", color=ACCENT, lw=0, alpha=0.5)
        curves.set_yticks(0.45 - np.arange(len(parts)), [notes.names[part] for part in parts])
        about = f"{MEASURES[analysis.measure]}, {analysis.window:g} s window, 0 to {top:.1f} bits"
        curves.set(xlabel="seconds", ylim=(1 - len(parts), 1), title=f"Prominence: {about}")
        figure.savefig(image := io.BytesIO(), format=kind, dpi=150)
    return image.getvalue()
