"""The figures of `surprise`, as text, CSV and JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from descant_tui.commands.readings import aligned

if TYPE_CHECKING:
    from descant_engine.arrays import Floats
    from descant_engine.model.expectation import Surprise

HEADINGS = "Note", "Bar", "Beat", "Pitch", "Probability", "Entropy", "Timing", "Information (bits)"


def named_apart(heard: Sequence["Surprise"]) -> list["Surprise"]:
    """Melodies of one name would run together in a table."""
    taken, seen, named = {each.melody.name for each in heard}, Counter[str](), []
    for each in heard:
        name = stem = each.melody.name
        seen[stem] += 1
        while seen[stem] > 1 and (name := f"{stem}-{seen[stem]}") in taken:
            seen[stem] += 1
        taken.add(name)
        named.append(replace(each, melody=replace(each.melody, name=name)))
    return named


def as_json(heard: "Surprise", rhythm: str, distributions: bool) -> dict[str, Any]:
    columns = _columns(heard)
    if distributions:
        pitches, intervals = _distributions(heard)
        columns |= {"distribution": pitches, "onset_distribution": [None, *intervals]}
    notes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return (
        {"melody": heard.melody.name, "bits_per_note": heard.bits_per_note, "notes": notes}
        | {"model": heard.model, "key": heard.key and str(heard.key), "rhythm": rhythm}
        | {"left_out": heard.left_out, "familiar": heard.familiar}
    )


def as_csv(everything: Sequence["Surprise"], distributions: bool) -> str:
    from descant_engine.formats.spreadsheet import format_sheet

    pitches = sorted({str(p) for each in everything for p in each.alphabet.tolist()}, key=int)
    intervals = sorted({label for each in everything for label in _labels(each)}, key=float)
    rows: list[tuple[object, ...]] = []
    for heard in everything:
        about = {
            "melody": heard.melody.name,
            "model": heard.model,
            "key": str(heard.key or ""),
            "left_out": "; ".join(heard.left_out),
            "familiar": int(heard.familiar),
        }
        columns = _columns(heard) | {
            name: [cell] * len(heard.melody) for name, cell in about.items()
        }
        if distributions:
            of_pitch, of_onset = _distributions(heard)
            columns |= {f"pitch_{p}": [row.get(p, 0) for row in of_pitch] for p in pitches}
            columns |= {f"ioi_{i}": [None, *(r.get(i, 0) for r in of_onset)] for i in intervals}
        rows += zip(*columns.values(), strict=True)
    return format_sheet([*columns], rows)


def as_text(heard: "Surprise", rhythm: str) -> str:
    columns = _columns(heard)
    cells = zip(
        columns["note"],
        columns["bar"],
        (f"{beat:.3g}" for beat in columns["beat"]),
        heard.melody.spellings,
        (f"{p:.3f}" for p in columns["probability"]),
        (f"{entropy:.2f}" for entropy in columns["entropy"]),
        ["", *(f"{bits:.2f}" for bits in heard.timing.bits)],
        (f"{bits:.2f} " + "▇" * min(round(2 * bits), 24) for bits in heard.bits),
        strict=True,
    )
    key = f"assuming {heard.key}" if heard.key else "working out the key as it goes"
    lines = [
        f"{heard.melody.name}: {heard.bits_per_note:.3f} bits a note.",
        f"Model {heard.model}, {key}, with the rhythm {rhythm}.",
    ]
    if heard.left_out:
        lines.append(f"Left out of its corpus: {', '.join(heard.left_out)}.")
    if heard.familiar:
        lines.append("The shipped weights learned from a setting of this tune, so they know it.")
    return "\n".join([*aligned([HEADINGS, *cells]), "", *lines])


def _columns(heard: "Surprise") -> dict[str, list[Any]]:
    melody, bits, timing = heard.melody, heard.bits, heard.timing.bits
    bars, beats = heard.places
    return {
        "note": [*range(1, len(melody) + 1)],
        "bar": bars.tolist(),
        "beat": beats.tolist(),
        "onset": melody.onsets.tolist(),
        "pitch": melody.pitches.tolist(),
        "probability": (2**-bits).tolist(),
        "information_content": bits.tolist(),
        "entropy": heard.entropies.tolist(),
        "seconds": heard.seconds.round(6).tolist(),
        "duration": melody.durations.tolist(),
        "onset_probability": [None, *(2**-timing).tolist()],
        "onset_information_content": [None, *timing.tolist()],
        "onset_entropy": [None, *heard.timing.entropies.tolist()],
    }


def _labels(heard: "Surprise") -> list[str]:
    return [f"{interval:.4g}" for interval in heard.timing.intervals.tolist()]


def _distributions(heard: "Surprise") -> tuple[list[dict[str, float]], list[dict[str, float]]]:
    """Of pitches and of IOIs, without those that are not yet in the alphabet."""
    import numpy as np

    def rows(labels: list[str], log_ps: "Floats") -> list[dict[str, float]]:
        chances = np.exp(log_ps).tolist()
        return [{label: p for label, p in zip(labels, row, strict=True) if p} for row in chances]

    pitches = [*map(str, heard.alphabet.tolist())]
    return rows(pitches, heard.log_ps), rows(_labels(heard), heard.timing.log_ps)
