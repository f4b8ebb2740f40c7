"""What the user thinks of melodies, and what that says of melodies not yet rated."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.settings import STEERINGS
from descant_engine.errors import DescantError, unknown
from descant_engine.music import Key, Melody
from descant_engine.study import prediction
from descant_engine.study.descriptors import (
    DESCRIPTORS,
    PAPER_WEIGHTS,
    Norms,
    describe,
    points_lost,
)
from descant_engine.study.prediction import FEWEST_RATED, STRENGTH, RatingModel
from descant_engine.study.protocol import COMMENT, SUCCESS, check_answer
from descant_sessions.corpora import Corpora
from descant_sessions.melodies import Melodies
from descant_sessions.packing import fingerprint
from descant_sessions.quick_ratings import QuickRating, QuickRatings
from descant_sessions.stored_models import ModelEntry, StoredModels
from descant_sessions.studies.enrolments import Enrolments
from descant_sessions.studies.stored_studies import StoredStudies

Reference = str | ModelEntry
"""What descriptors go by: a corpus, or a model's own copy of one."""


class Descriptor(NamedTuple):
    name: str
    value: float
    corpus: float
    """The mean over the corpus's melodies."""
    points_lost: float


@dataclass(frozen=True)
class Appraisal:
    melody: Melody
    found_key: Key
    """The key that it states, or that was inferred when it was read."""
    descriptors: list[Descriptor]
    points_lost: float
    corpus_points_lost: float
    predicted: float | None
    """None until there are enough ratings. Then `predictor` has its cross-validated error."""
    predictor: RatingModel | None

    @property
    def remarks(self) -> list[str]:
        """In sentences. The last says how far predictions can be trusted."""
        lost = (
            f"Heard in {self.found_key}, it loses {self.points_lost:.2f} points by the paper's"
            f" weights. The corpus's melodies lose {self.corpus_points_lost:.2f} on average."
        )
        if (found := self.predictor) is None:
            return [lost, f"Rate {FEWEST_RATED} melodies, and your ratings will be predicted too."]
        verdict = "better" if found.error < found.baseline_error else "no better"
        return [
            lost,
            f"Its predicted rating is {self.predicted:.1f} of 7.",
            f"Cross-validated on {found.melodies} rated melodies, predictions are off by"
            f" {found.error:.2f}: {verdict} than guessing the mean ({found.baseline_error:.2f}).",
        ]


class Taste:
    def __init__(
        self,
        melodies: Melodies,
        corpora: Corpora,
        models: StoredModels,
        quick: QuickRatings,
        studies: StoredStudies,
        enrolments: Enrolments,
    ) -> None:
        self._melodies, self._corpora, self._models = melodies, corpora, models
        self._quick, self._studies, self._enrolments = quick, studies, enrolments
        self._usual: dict[object, tuple[Norms, Floats]] = {}
        self._predictors: dict[Norms, tuple[object, RatingModel | None]] = {}

    def rate(self, melody: str | Melody, rating: int, comment: str = "") -> None:
        """Rate a melody from 1 to 7. A later rating of the same notes replaces it."""
        check_answer(SUCCESS, rating)
        check_answer(COMMENT, comment)
        self._quick.put(self._melodies.find(melody), QuickRating(rating, comment))

    def rating(self, melody: str | Melody) -> QuickRating | None:
        """The quick rating of these notes, under whatever name it was given."""
        return self._quick.get(self._melodies.find(melody))

    def appraise(self, melody: str | Melody, corpus: Reference) -> Appraisal:
        """A melody's descriptors beside the corpus's, its points lost, and its likely rating."""
        return self.rank([melody], corpus)[0]

    def rank(
        self, melodies: Sequence[str | Melody], corpus: Reference, by: str = "paper"
    ) -> list[Appraisal]:
        """Appraisals, the best first."""
        found = [self._melodies.find(melody) for melody in melodies]
        norms, usual = self._corpus(corpus)
        rows, predictor = describe(found, norms), self.predictor(corpus)
        order = np.argsort(-rows @ self._weights(corpus, by), kind="stable")
        lost = points_lost(rows)
        return [
            Appraisal(
                found[i],
                found[i].key,
                list(map(Descriptor, DESCRIPTORS, *np.array([rows[i], usual, lost[i]]).tolist())),
                float(lost[i].sum()),
                float(points_lost(usual).sum()),
                float(predictor(rows[i])) if predictor else None,
                predictor,
            )
            for i in order
        ]

    def steering(
        self, base: Melody, corpus: Reference, by: str = "paper", strength: float = STRENGTH
    ) -> Callable[[Ints], float]:
        """From pitches in the base's rhythm to a further term of the sampler's target, in nats."""
        return prediction.steering(base, self.norms(corpus), self._weights(corpus, by), strength)

    def norms(self, corpus: Reference) -> Norms:
        return self._corpus(corpus)[0]

    def predictor(self, corpus: Reference) -> RatingModel | None:
        """Fitted to quick ratings and to people's ratings of success, if there are enough."""
        norms = self.norms(corpus)
        state = self._quick.revision(), self._enrolments.revision()
        if self._predictors.get(norms, (None,))[0] != state:
            melodies, ratings = self._rated()
            enough = len(melodies) >= FEWEST_RATED
            fitted = prediction.learn(describe(melodies, norms), ratings) if enough else None
            self._predictors[norms] = state, fitted
        return self._predictors[norms][1]

    def _weights(self, corpus: Reference, by: str) -> Floats:
        if by not in STEERINGS:
            raise unknown("guide", by, STEERINGS)
        if by == "paper":
            return PAPER_WEIGHTS
        if predictor := self.predictor(corpus):
            return predictor.weights
        raise DescantError(
            f"Predicting ratings needs {FEWEST_RATED} rated melodies, and this session has"
            f" {len(self._rated()[0])}. Rate more, or go by the paper's weights."
        )

    def _corpus(self, corpus: Reference) -> tuple[Norms, Floats]:
        """A corpus's norms and mean descriptors, worked out again only if it has changed."""
        if isinstance(corpus, str) and corpus not in self._corpora:
            survivors = [entry for entry in self._models.entries() if entry.corpus == corpus]
            corpus = survivors[-1] if survivors else corpus
        if isinstance(corpus, ModelEntry) and (corpus.stored or corpus.system.shipped):
            key = "model", corpus.name, self._models.revision(corpus.name)
            load = partial(self._models.melodies, corpus.name)
        else:
            name = corpus if isinstance(corpus, str) else corpus.corpus
            key = "corpus", name, self._corpora.revision(name)
            load = partial(self._corpora.melodies, name, accompanied=False)
        if key not in self._usual:
            norms = Norms.of(melodies := load())
            self._usual[key] = norms, describe(melodies, norms).mean(axis=0)
        return self._usual[key]

    def _rated(self) -> tuple[list[Melody], Floats]:
        """Each rated melody once, with its mean rating. Synthetic ratings are no one's taste."""
        given = [(melody, float(rating), 1) for melody, rating in self._quick.all()]
        for summary in reversed(self._studies.summaries()):
            if summary["kind"] in ("study", "round"):
                study = self._studies.get(summary["name"])
                totals = self._enrolments.successes(study)
                given += [(study.stimuli[c].melody, *totals[c]) for c in study.tests if c in totals]
        alike = defaultdict(list)
        for melody, total, count in given:
            alike[fingerprint(melody)].append((melody, total, count))
        groups = [[*zip(*same, strict=True)] for same in alike.values()]
        means = [sum(totals) / sum(counts) for _, totals, counts in groups]
        return [melodies[0] for melodies, _, _ in groups], np.array(means)
