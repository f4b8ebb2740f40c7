"""The Rate screen: a list of studies for their maker, and a questionnaire for their judges."""

from descant_tui.screens.rate.screen import RateScreen, start_rating

__all__ = ["RateScreen", "start_rating"]
