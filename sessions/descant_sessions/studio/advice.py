"""What the model makes of a sketch. All of it may load the model, so a screen uses a thread."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from descant_engine.model.prediction import Prediction
from descant_engine.model.quotations import Quotation
from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.sketch import Sketch

if TYPE_CHECKING:
    from descant_engine.model.explanation import Suggestion
    from descant_engine.model.model import Model
    from descant_sessions.session import Session
    from descant_sessions.studies.taste import Appraisal
    from descant_sessions.studio.studio import Studio


@dataclass(frozen=True, eq=False)
class Opinion:
    model: str
    corpus: str
    prediction: Prediction
    """As the sampler hears the melody: long-term memory frozen, and in the corpus's register."""
    quotation: Quotation | None
    moment: ChainState | None


class Advice:
    def __init__(self, session: "Session", studio: "Studio") -> None:
        self._session, self._studio = session, studio
        # Whoever comes second waits for the model, and does not train another.
        self._loading = threading.Lock()

    def model(self, sketch: Sketch) -> "Model":
        """The sketch's model. It has not heard the original, however far the sketch has moved."""
        original = self._studio.variants.original(sketch)
        with self._loading:
            return self._session.models.get(sketch.model, [original, sketch.melody])

    def corpus(self, sketch: Sketch) -> str:
        return self._session.models.entry(sketch.model).corpus

    def opinion(self, sketch: Sketch) -> Opinion:
        from descant_engine.model.model import Predictor

        model, moment = self.model(sketch), self._studio.sampler.moment(sketch)
        prediction = moment.prediction if moment else Predictor(model, sketch.melody).predict()
        quotation = model.quotations.longest(sketch.melody.pitches)
        return Opinion(model.name, self.corpus(sketch), prediction, quotation, moment)

    def explain(self, sketch: Sketch, notes: list[int] | None = None) -> list["Suggestion"]:
        """The alternatives at some notes, with reasons; by default, at the three oddest."""
        from descant_engine.model.explanation import suggest

        return suggest(self.model(sketch), sketch.melody, notes)

    def appraise(self, sketch: Sketch) -> "Appraisal":
        return self._session.studies.appraise(sketch.melody, self.corpus(sketch))
