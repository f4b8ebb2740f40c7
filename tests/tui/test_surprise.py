"""`surprise` knows only the notes so far, and has not learned what it judges."""

import csv
import io
import json
from dataclasses import replace

import mido
import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.model.evaluation import cross_validate, deal
from descant_engine.model.model import Model
from descant_engine.model.systems import System

BASE = "chorales/bwv359"
EVERY_ANCHOR = (
    "ThreadTactus Thread1stInBar Int1stInBar ThreadLastInPhrase Int1stInPhrase Tessitura"
    " Interval*ioi-ratio Contour*DurRatio*PosInBar"
)
OF_PITCH = "information_content", "entropy"
OF_TIMING = "onset_information_content", "onset_entropy"


def drawn(random, count, wild=False):
    """Rows of the rest before a note, its duration, its pitch, and whether it ends a phrase."""
    values = [0.25, 0.75, 1.25, 5] if wild else [0.5, 1, 1, 2]
    pitches = random.integers(40, 95, count) if wild else random.choice([62, 64, 66, 69, 71], count)
    rests = random.choice([0, 0, 0, 0.5, 1], count)
    return np.c_[rests, random.choice(values, count), pitches, random.random(count) < 0.15]


def as_table(path, notes, stated=("key", "meter", "phrase_end")):
    onsets = np.cumsum(notes[:, 0] + notes[:, 1]) - notes[:, 1]
    lines = [",".join(["onset,duration,pitch", *stated])]
    for onset, (_, duration, pitch, ends) in zip(onsets, notes, strict=True):
        cells = {"key": "D major", "meter": "3/4", "phrase_end": "1" * int(ends)}
        lines.append(",".join([f"{onset},{duration},{pitch:.0f}", *map(cells.get, stated)]))
    (path := path.with_suffix(".csv")).write_text("\n".join(lines))
    return path


def as_bare_table(path, notes):
    return as_table(path, notes, ())


def as_midi(path, notes):
    """It starts on its first tick, which invites a search for a pickup."""
    track = mido.MidiTrack([mido.MetaMessage("time_signature", numerator=3)])
    for at, (rest, duration, pitch, _) in enumerate(notes):
        track.append(mido.Message("note_on", note=int(pitch), time=int(480 * rest * bool(at))))
        track.append(mido.Message("note_off", note=int(pitch), time=int(480 * duration)))
    mido.MidiFile(tracks=[track]).save(path := path.with_suffix(".mid"))
    return path


def figures(heard, columns, notes):
    return [note[column] or 0 for note in heard["notes"][:notes] for column in columns]


@pytest.mark.parametrize("write", [as_table, as_bare_table, as_midi])
@pytest.mark.parametrize("model", ["listener", "jig", "C", "D", "anchors", "learned"])
def test_nothing_after_a_note_moves_its_figures(descant, session, chorales, tmp_path, model, write):
    if system := {"anchors": System.of(viewpoints=EVERY_ANCHOR), "learned": "E"}.get(model):
        session.corpora.create("few", chorales[:3])
        session.models.train(model, "few", system)
    random, files, cuts = np.random.default_rng(1), [], []
    for case in range(8):
        notes, cut = drawn(random, 24), int(random.integers(2, 20))
        later = np.r_[notes[:cut], drawn(random, random.integers(0, 30), wild=case % 2)]
        delayed = notes.copy()
        delayed[cut, 0], delayed[cut, 3] = 1 - bool(notes[cut, 0]), 1 - notes[cut, 3]
        versions = enumerate([notes, later, delayed])
        files += [write(tmp_path / f"{case}-{at}", each) for at, each in versions]
        cuts.append(cut)
    key = ["--key", "D major"] * (model not in ("listener", "jig"))
    lines = descant("surprise", *files, "--model", model, *key, "--json").splitlines()
    for case, cut in enumerate(cuts):
        whole, later, delayed = map(json.loads, lines[3 * case : 3 * case + 3])
        expected = figures(whole, OF_PITCH + OF_TIMING, cut)
        assert figures(later, OF_PITCH + OF_TIMING, cut) == pytest.approx(expected, abs=1e-4)
        expected = figures(whole, OF_PITCH, cut + 1)
        assert figures(delayed, OF_PITCH, cut + 1) == pytest.approx(expected, abs=1e-4)
        assert figures(delayed, OF_TIMING, cut + 1) != figures(whole, OF_TIMING, cut + 1)


@pytest.mark.parametrize("write", [as_bare_table, as_midi])
def test_a_stored_melodys_inferred_key_and_bars_are_not_heard(descant, tmp_path, write):
    file = write(tmp_path / "tune", drawn(np.random.default_rng(2), 30))
    descant("corpus", "add", "mine", file)
    stored, read = (descant.json("surprise", name) for name in ("mine/tune", file))
    assert figures(stored, OF_PITCH, 30) == pytest.approx(figures(read, OF_PITCH, 30))


def test_a_stored_melodys_inferred_phrases_are_not_heard(descant, tmp_path):
    file = as_table(tmp_path / "tune", drawn(np.random.default_rng(0), 60), ("key", "meter"))
    descant("corpus", "add", "mine", file)
    stored, read = (descant.json("surprise", each, "--model", "D") for each in ("mine", file))
    assert stored["notes"] == read["notes"]
    assert descant.json("surprise", file, "--model", "D", "--phrase-ends", "9,20") != read


@pytest.mark.parametrize("model", ["listener", "hymn", "D"])
def test_a_known_rhythm_is_asked_for(descant, model):
    heard, told = (
        descant.json("surprise", BASE, "--model", model, *asked)
        for asked in ([], ["--rhythm", "known"])
    )
    assert (heard["rhythm"], told["rhythm"]) == ("unknown", "known")
    assert told["bits_per_note"] < heard["bits_per_note"]


def test_ppm_is_the_papers_where_nothing_is_new(session, chorales):
    heard = session.models.surprise(BASE, "D")
    rest = [each for each in chorales if each.name not in heard.left_out]
    assert heard.bits == pytest.approx(Model(System.of("D"), rest).predict(heard.melody).bits)


def test_the_model_the_key_and_what_it_knows_are_named(descant, session):
    text = descant("surprise", BASE)
    assert "Model listener, working out the key" in text and "learned from a setting" in text
    assert not descant.json("surprise", "K:C L:1/4 CDEF|G^cGF|EDC2")["familiar"]
    session.studio.set({"model": "B"})
    text = descant("surprise")
    assert "Model B, assuming A major" in text and "Left out of its corpus: bwv359" in text


@pytest.mark.parametrize("system", "DE")
def test_near_copies_are_as_if_never_learned(session, chorales, system):
    tune, others = chorales[0], chorales[1 : 6 if system == "E" else 60]
    ornamented = replace(tune.take(np.delete(np.arange(len(tune)), [2, 20])), name="setting")
    session.corpora.create("with", [tune, ornamented, *others])
    session.corpora.create("without", others)
    for corpus in "with", "without":
        session.models.train(corpus, corpus, system)
    for note in 1, 12:
        deviant = tune.with_pitches(tune.pitches + 2 + (np.arange(len(tune)) == note))
        heard, fresh = (session.models.surprise(deviant, name) for name in ("with", "without"))
        assert (heard.left_out, fresh.left_out) == ((tune.name, "setting"), ())
        assert heard.bits == pytest.approx(fresh.bits)
        assert heard.timing.bits == pytest.approx(fresh.timing.bits)
    assert len(session.composer.chain(deviant, "with").model.left_out) == 2


def test_an_opening_is_heard_as_the_whole_tune_is(session, chorales):
    for tune in chorales[::20]:
        whole, opening = (
            session.models.surprise(each, "A") for each in (tune, tune.take(np.arange(9)))
        )
        assert opening.bits == pytest.approx(whole.bits[:9])


def test_a_passage_with_a_wrong_note_is_traced_to_its_tune(session, chorales):
    for at, tune in enumerate(chorales[::15]):
        passage = tune.take(np.arange(5, 17))
        deviant = passage.with_pitches(passage.pitches + (np.arange(12) == at % 12))
        assert tune.name in session.models.surprise(deviant, "A").left_out


def test_a_model_of_nothing_but_the_melody_is_refused(session, chorales):
    session.corpora.create("one", chorales[:1])
    session.models.train("one", "one", "E")
    with pytest.raises(DescantError, match="left out"):
        session.models.surprise(chorales[0], "one")


@pytest.mark.parametrize("model", ["listener", "D"])
def test_a_folder_gives_one_table(descant, tmp_path, model):
    for folder in "set", "set/more":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.csv").write_text(
            "onset,duration,pitch,tempo\n0,1,60,60\n1,1,62,120\n2,2,64,\n4,1,65,\n"
        )
    (tmp_path / "set/b.csv").write_text("onset,duration,pitch\n0,1,60\n")
    text = descant("surprise", tmp_path / "set", "--model", model, "--csv", "--distributions")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["melody"] for row in rows] == ["a"] * 4 + ["b"] + ["a-2"] * 4
    assert [float(row["seconds"]) for row in rows[:4]] == [0, 1, 1.5, 2.5]
    last = rows[3]
    assert float(last["pitch_65"]) == pytest.approx(float(last["probability"]))
    assert float(last["ioi_2"]) == pytest.approx(float(last["onset_probability"]))
    for kind in "pitch_", "ioi_":
        assert sum(float(last[c]) for c in last if c.startswith(kind)) == pytest.approx(1)


@pytest.mark.parametrize("model", ["listener", "D"])
def test_a_late_note_surprises_in_its_timing(session, model):
    steady, late = (
        session.models.surprise(f"K:C L:1/8 C2D2E2F2|G2A2{ending}|", model).timing.bits
        for ending in ("G2F2", "zGF2")
    )
    assert late[5] > steady[5] + 2


def test_pretraining_is_learned_but_not_its_copies(descant, session, chorales):
    session.corpora.create("few", chorales[::30])
    command = "evaluate", "--corpus", "few", "--system", "D"
    alone, helped = descant.json(*command), descant.json(*command, "--pretrain", "chorales")
    assert helped["melodies"].keys() == alone["melodies"].keys() <= set(helped["left_out"])
    assert helped["bits_per_note"] < alone["bits_per_note"] - 0.2


def test_the_networks_can_be_pretrained(chorales):
    alone, helped = (
        cross_validate(System.of("E"), chorales[:4], deal(4, 2), pretraining=given).bits_per_note
        for given in ((), chorales[4:30])
    )
    assert helped < alone


def test_tessitura_does_not_cross_folds(tune):
    """Only the register of the other melody in the fold differs."""
    known = [tune("C4 D4 E4 F4 G4 A4 G4 E4 C5 C3", name) for name in "ab"]
    system, folds = System.of(viewpoints="Tessitura", memory="ltm"), [np.r_[0, 1], np.r_[2, 3]]
    high, low = (
        cross_validate(system, [*known, tune("C4 G4 A4 D4", "c"), tune(text * 30, "d")], folds)
        for text in ("C5 ", "C3 ")
    )
    assert high.bits["c"] == pytest.approx(low.bits["c"])
