import runpy
from pathlib import Path

from descant_engine.voices.ensemble import Networks
from descant_engine.voices.labels import Labels
from descant_engine.voices.learned import learned_foreground
from descant_engine.voices.top_notes import TopNotes

SCRIPT = Path(__file__).parents[3] / "training" / "voices.py"


def test_training_follows_its_labels_and_never_learns_from_pop(ensemble, tmp_path):
    script = runpy.run_path(str(SCRIPT))
    script["train"].__globals__["STEPS"] = 150
    notes = TopNotes.of(ensemble("C5 D5 E5 G5 " * 60, "C3 G2 " * 120))
    bass, none = notes.parts == 1, notes.parts < 0
    pieces = [script["Piece"]("hs_made-up-1-2", Labels(notes, bass, none))]
    pieces += [script["Piece"](f"pop_{n}", Labels(notes, ~bass, none)) for n in range(3)]
    script["train"](pieces).save(tmp_path / "weights.npz")
    assert pieces[0].work == "hs_made-up-1"
    assert (learned_foreground(notes, Networks.load(tmp_path / "weights.npz")) == bass).all()
    assert (learned_foreground(notes) == ~bass).all()
