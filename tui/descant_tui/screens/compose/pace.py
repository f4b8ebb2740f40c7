"""How fast a run goes when a class is watching."""

from itertools import cycle

STEPS_A_SECOND = (0.5, 2, 10, 100, 1000)


class Pace:
    """It starts slow enough to read each step, and after the fastest comes round again."""

    def __init__(self) -> None:
        self._rates = cycle(STEPS_A_SECOND)
        self.quicken()

    def quicken(self) -> None:
        self.seconds = 1 / next(self._rates)

    def __str__(self) -> str:
        return f"{60 / self.seconds:g}/min" if self.seconds > 1 else f"{1 / self.seconds:g}/s"
