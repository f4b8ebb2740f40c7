"""The listener against people, and on unseen songs: uv run python benchmarks/listeners.py"""

import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from baseline import SHARED

from descant_engine.model.general.inputs import Known
from descant_engine.model.general.style import Style
from descant_engine.model.stated import StatedMelody
from descant_engine.music import Notes
from descant_sessions import Session

STUDIES = "cuddy-lunney", "schellenberg"


def followed(melody):
    """With one more note, whose distribution is wanted, and whose own pitch makes no difference."""
    return melody.joined(Notes("", np.array([melody.end]), np.ones(1), melody.pitches[-1:]))


def agreement(session, study, model):
    """R² between the rated tones' ranks in each context and their ratings, pooled."""
    rated = defaultdict(list)
    with (SHARED / "listeners" / f"{study}-answers.csv").open() as file:
        for row in csv.DictReader(file):
            rated[row["melody"]].append((int(row["pitch"]), float(row["rating"])))
    ranks, ratings = [], []
    for reading in session.melodies.read(SHARED / "listeners" / f"{study}-stimuli.csv"):
        heard = session.models.surprise(followed(reading.melody), model)
        chances = dict(heard.alternatives(-1))
        pitches, means = zip(*rated[reading.melody.name], strict=True)
        ranks += np.argsort(np.argsort([chances.get(pitch, 0) for pitch in pitches])).tolist()
        ratings += means
    return np.corrcoef(ranks, ratings)[0, 1] ** 2


def unseen_songs(session):
    """Songs of Essen that the choices behind the listener were mostly not made on."""
    songs = session.corpora.melodies("essen", accompanied=False)[11::16]
    heard = [each for each in session.models.surprises(songs) if not each.familiar]
    plain = Style.built_in("")
    alone = [plain.predict(StatedMelody.of(each.melody).melody, Known.METER) for each in heard]
    print(f"{len(heard)} Essen songs, bits a note")
    for name, predictions in ("listener", heard), ("the network, told only the metre", alone):
        whole = np.mean([each.bits_per_note for each in predictions])
        opening = np.mean([each.bits[1:6].mean() for each in predictions])
        print(f"  {name:<34} {whole:.3f}; notes 2 to 6: {opening:.3f}")
    print(f"  {'timing':<34} {np.mean([each.timing.bits.mean() for each in heard]):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Session(Path(folder, "session.db")) as opened:
        unseen_songs(opened)
        for name in STUDIES:
            print(f"{name}: R² = {agreement(opened, name, 'listener'):.3f}")
