"""The Results screen: the analysis of a study, or of a CSV file from elsewhere."""

from descant_tui.screens.results.screen import ResultsScreen, show_results

__all__ = ["ResultsScreen", "show_results"]
