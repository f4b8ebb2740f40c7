import numpy as np
import pytest

from descant_engine.study.protocol import COMMENT, RECOGNISED


@pytest.fixture
def corpus(session, tune):
    """Forty random tunes, each of which lasts a few milliseconds at the fastest tempo."""
    random = np.random.default_rng(0)
    walks = 66 + random.integers(-4, 5, (40, 12)).cumsum(axis=1) // 2
    tunes = [tune("C4:0.01 " * 12, f"t{i}") for i in range(40)]
    session.corpora.create("tunes", [t.with_pitches(w) for t, w in zip(tunes, walks, strict=True)])
    return session.corpora.melodies("tunes")


@pytest.fixture
def make(session, corpus):
    """Makes a study of two systems, with two practice items."""

    def make(name="s", protocol=None, each=3):
        groups = {"Mine": corpus[:each], "Yours": corpus[each : 2 * each]}
        return session.studies.create(
            name, [], "tunes", corpus[-2:], protocol, groups=groups, tempo=1000, seed=1
        )

    return make


@pytest.fixture
def answer():
    """Hears and answers some trials of a sitting, or all that are left."""

    def answer(sitting, trials=10**6, rating=None, comment=""):
        while trials and sitting.question:
            trials -= 1
            playback = sitting.play()
            playback.wait()
            given = rating or int(playback.performance.pitches.sum() % 7 + 1)
            while sitting.question != COMMENT:
                sitting.answer(False if sitting.question == RECOGNISED else given)
            sitting.answer(comment)

    return answer
