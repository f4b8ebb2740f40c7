"""AdamW (Loshchilov and Hutter, 2019), with a warm-up and a linear decay of the learning rate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from descant_engine.arrays import Float32s


@dataclass
class AdamW:
    weights: Mapping[str, Float32s]
    """Updated in place."""
    rate: float
    steps: int
    """After so many, the learning rate has fallen to `final_share` of `rate`."""
    warm_up: int = 1
    weight_decay: Mapping[str, float] = field(default_factory=dict)
    """An array that is not named here does not decay."""
    final_share: float = 0.0
    betas: tuple[float, float] = 0.9, 0.99

    def __post_init__(self) -> None:
        self._taken = 0
        self._moments = {
            name: np.zeros((2, *array.shape), np.float32) for name, array in self.weights.items()
        }

    def step(self, gradients: Mapping[str, Float32s]) -> None:
        """Move down these gradients. An array that has none stays as it is."""
        self._taken += 1
        taken, (first, second) = self._taken, self.betas
        decayed = 1 - (1 - self.final_share) * min(taken / self.steps, 1)
        rate = self.rate * min(taken / self.warm_up, 1) * decayed
        for name, gradient in gradients.items():
            weight, (mean, square) = self.weights[name], self._moments[name]
            mean += (1 - first) * (gradient - mean)
            square += (1 - second) * (gradient * gradient - square)
            deviation = np.sqrt(square / (1 - second**taken)) + 1e-7
            weight *= 1 - rate * self.weight_decay.get(name, 0)
            weight -= rate / (1 - first**taken) * mean / deviation
