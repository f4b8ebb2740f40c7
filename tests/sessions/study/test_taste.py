import pytest

from descant_engine.errors import DescantError


def test_a_quick_rating_belongs_to_the_notes(session, tune):
    session.studies.rate(tune("C4 D4", "one"), 3)
    session.studies.rate(tune("C4 D4", "other"), 6, "better today")
    with pytest.raises(DescantError, match="from 1 to 7"):
        session.studies.rate(tune("C4 D4"), 0)
    assert session.studies.rating(tune("C4 D4")) == (6, "better today")
    assert session.studies.rating(tune("C4 E4")) is None


def test_own_ratings_predict_rank_and_steer_even_against_the_paper(session, corpus, tune):
    studies = session.studies
    usual = corpus[0].with_pitches(corpus[0].pitches - round(corpus[0].pitches.mean()) + 68)
    far = usual.with_pitches(usual.pitches + 4)
    assert studies.appraise(usual, "tunes").predicted is None
    with pytest.raises(DescantError, match="needs 10 rated melodies, and this session has 0"):
        studies.steering(usual, "tunes", "ratings")

    for index, melody in enumerate(corpus[1:]):
        level = melody.pitches - round(melody.pitches.mean()) + 67
        studies.rate(melody.with_pitches(level + index % 7), 1 + index % 7)
    assert [each.melody for each in studies.rank([far, usual], "tunes")] == [usual, far]
    best, worst = studies.rank([usual, far], "tunes", "ratings")
    assert best.melody is far
    assert best.predicted > worst.predicted + 2
    assert best.predictor.error < best.predictor.baseline_error / 2
    steer = studies.steering(usual, "tunes", "ratings")
    assert steer(far.pitches) > steer(usual.pitches)


def test_blind_ratings_count_but_practice_does_not(session, make, answer):
    make(each=5)
    sitting = session.studies.sit("s", "j1")
    answer(sitting, 11)
    assert session.studies.predictor("tunes") is None
    answer(sitting)
    assert session.studies.predictor("tunes").melodies == 10
