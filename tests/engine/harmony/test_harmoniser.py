from itertools import combinations, product

import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.harmony import crf
from descant_engine.harmony.beat_features import WIDTH
from descant_engine.harmony.chord_line import format_chords
from descant_engine.harmony.chord_network import backward, forward, initial_weights
from descant_engine.harmony.harmoniser import STYLES, Harmoniser
from descant_engine.music import Chord
from descant_engine.music.timeline import without_restatements

REEL = "M:4/4 L:1/8 K:G D2|GBdB GBdB|cege cege|dBGB dBGB|AFDF AFDF|GBdB GBdB|cege cege|dBGB AFDF|G6"


def roots(melody, chords):
    timeline = melody.with_timeline(chords=chords).timeline
    return np.array([timeline.chord_at(beat).root for beat in np.arange(4, melody.end)])


@pytest.mark.parametrize("style", ["reel", "song"])
def test_broken_chords_get_those_chords(sheet, style):
    melody = sheet(REEL)
    (chords,) = Harmoniser.built_in(style).harmonise(melody)
    triads = tuple((at, Chord.parse(str(chord).removesuffix("7"))) for at, chord in chords)
    line = format_chords(without_restatements(triads), melody.bars, melody.end)
    assert line == "G | C | G | D | G | C | G D | G"


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("abc", "tonic", "other"),
    [
        ("K:Edor EGBG EGBG|DFAF DFAF|EGBG EGBG|AFDF AFDF|E8", "Em", "D"),
        ("K:Amix Acec Acec|GBdB GBdB|Acec Acec|dBGB dBGB|A8", "A", "G"),
        ("K:Fm FAcA FAcA|G=Ec=E G=Ec=E|FAcA FAcA|G=Ec=E G=Ec=E|F8", "Fm", "C"),
    ],
)
def test_every_style_knows_the_modes(sheet, style, abc, tonic, other):
    melody = sheet(f"M:4/4 L:1/8 {abc}")
    (chords,) = Harmoniser.built_in(style).harmonise(melody)
    timeline = melody.with_timeline(chords=chords).timeline
    assert str(timeline.chord_at(4)).removesuffix("7") == other
    assert str(timeline.chord_at(0)) == tonic
    assert chords[-1][1].root == melody.key.fifths


def test_alternatives_differ_and_follow_the_seed(sheet):
    melody, harmoniser = sheet(REEL), Harmoniser.built_in("reel")
    found = harmoniser.harmonise(melody, 4, seed=1)
    assert len(found) == 4
    assert all(
        np.mean(roots(melody, a) != roots(melody, b)) > 0.1 for a, b in combinations(found, 2)
    )
    assert found == harmoniser.harmonise(melody, 4, seed=1)
    others = harmoniser.harmonise(melody, 4, seed=2)
    assert others[0] == found[0]
    assert others != found


def test_locked_chords_stay_for_as_long_as_they_lasted(odd_melody):
    present = odd_melody.timeline.chords
    locked = {onset for onset, _ in present[::2]}
    found = Harmoniser.built_in("song").harmonise(odd_melody, 3, locked=locked)
    assert len(set(found)) == len(found) > 0
    for chords in found:
        onsets = [onset for onset, _ in chords]
        assert onsets == sorted(set(onsets))
        for at in range(0, len(present), 2):
            until = present[at + 1][0] if at + 1 < len(present) else np.inf
            assert [each for each in chords if present[at][0] <= each[0] < until] == [present[at]]


def test_ranking_hears_the_chords_around(sheet):
    harmoniser, abc = Harmoniser.built_in("song"), "M:4/4 L:1/4 K:C c4|e4|a4|g4|c4"

    def chances(line):
        ranked = harmoniser.ranked(sheet(abc, line), 4)
        assert [p for _, p in ranked] == sorted((p for _, p in ranked), reverse=True)
        assert sum(p for _, p in ranked) == pytest.approx(1)
        return {str(chord): chance for chord, chance in ranked}

    assert chances("C | C | Am | G | C")["E7"] > 2 * chances("C | C | D7 | G | C")["E7"]
    assert chances("C | C | F | G | C") == pytest.approx(chances("C | Bbm | F | G | C"))


def test_a_manner_is_learned_and_stored(sheet):
    line = "Em | Am | Em | Bm | Em | Am | Em Bm | Em"
    melody, shipped = sheet(REEL, line), Harmoniser.built_in("reel")
    before = shipped.harmonise(melody)
    trained = Harmoniser.from_bytes(shipped.trained_on([melody] * 30).to_bytes())
    assert trained.harmonise(sheet(REEL)) == [melody.timeline.chords]
    assert shipped.harmonise(melody) == before
    assert shipped.trained_on([sheet(REEL)]) is shipped


def test_the_nearest_style_is_the_one_that_wrote_the_chords(sheet):
    melody = sheet("M:4/4 L:1/4 K:G G|BAGA|B2Ad|cBAA|G3B|ABcd|ed^cd|BcBA|G3")
    for style in ("chorale", "reel"):
        (chords,) = Harmoniser.built_in(style).harmonise(melody)
        nearest = Harmoniser.nearest_to([melody.with_timeline(chords=chords)])
        assert nearest is Harmoniser.built_in(style)


def test_mistakes_are_refused():
    with pytest.raises(DescantError, match="Nearest: reel"):
        Harmoniser.built_in("real")
    with pytest.raises(DescantError, match="damaged"):
        Harmoniser.from_bytes(b"not weights")


def test_the_field_agrees_with_enumeration():
    random = np.random.default_rng(0)
    field = crf.Potentials(*(random.normal(size=shape) for shape in [(4, 1, 3), (4, 1), (3, 3)]))
    paths = np.array(list(product(range(3), repeat=4)))
    moves = np.where(np.diff(paths), field.changes[paths[:, :-1], paths[:, 1:]], field.holds[1:, 0])
    weights = np.exp(field.states[range(4), 0, paths].sum(axis=1) + moves.sum(axis=1))
    used, log_partition = crf.expectations(field)
    assert log_partition == pytest.approx(np.log(weights.sum()))
    marginals = np.einsum("p,pts->ts", weights / weights.sum(), np.eye(3)[paths])
    assert used.states[:, 0] == pytest.approx(marginals)
    assert crf.best_path(field).tolist() == paths[weights.argmax()].tolist()


def test_gradients_agree_with_finite_differences():
    random = np.random.default_rng(0)
    weights = {name: each.astype(float) for name, each in initial_weights(4, 3, random).items()}
    features, paths = random.random((6, 2, WIDTH)), random.choice([0, 0, 43, 14], (6, 2))
    field, seen = forward(weights, features)
    for name, gradient in backward(weights, seen, crf.loss_and_gradient(field, paths)[1]).items():
        step = 1e-6 * random.normal(size=gradient.shape)
        up, down = (
            crf.loss_and_gradient(forward(weights | {name: moved}, features)[0], paths)[0]
            for moved in (weights[name] + step, weights[name] - step)
        )
        assert (up - down) / 2 == pytest.approx((gradient * step).sum(), rel=1e-3), name
