"""From a score to a melody: what the file leaves out is inferred, and every decision is told."""

from descant_engine.inference.choices import Choices
from descant_engine.inference.reading import Decision, Reading, interpret, reinterpret

__all__ = ["Choices", "Decision", "Reading", "interpret", "reinterpret"]
