"""Making music audible: performances, the outputs that sound them, and the player."""

from descant_engine.sound.destination import Output, Silence
from descant_engine.sound.performance import Performance
from descant_engine.sound.performer import perform, perform_score
from descant_engine.sound.player import Playback

__all__ = ["Output", "Performance", "Playback", "Silence", "perform", "perform_score"]
