import contextlib

import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.neural import weights
from descant_engine.neural.optimiser import AdamW

INPUTS = {"degree": 12, "interval": 1}
SHAPES = {"hidden": (13, "units"), "output": ("units",), "scale": ()}
ARRAYS = {"hidden": np.linspace(-1, 1, 52).reshape(13, 4), "output": np.ones(4), "scale": 0.5}


@pytest.mark.parametrize(("half", "error"), [(False, 1e-7), (True, 1e-3)])
def test_weights_come_back(half, error):
    loaded = weights.from_bytes(weights.to_bytes(ARRAYS, INPUTS, half), INPUTS, SHAPES)
    for name, array in ARRAYS.items():
        assert loaded[name].dtype == np.float32
        assert loaded[name] == pytest.approx(array, abs=error)


@pytest.mark.parametrize("inputs", [{"interval": 1, "degree": 12}, {"degree": 11, "interval": 2}])
def test_weights_refuse_other_inputs(inputs):
    with pytest.raises(DescantError, match="other inputs"):
        weights.from_bytes(weights.to_bytes(ARRAYS, INPUTS), inputs, SHAPES)


@pytest.mark.parametrize(
    "change", [{"output": np.ones(5)}, {"scale": [1]}, {"scale": np.nan}, {"more": 1}]
)
def test_weights_refuse_other_arrays(change):
    with pytest.raises(DescantError, match="damaged"):
        weights.from_bytes(weights.to_bytes(ARRAYS | change, INPUTS), INPUTS, SHAPES)


def test_a_damaged_file_is_refused_or_unharmed():
    data = weights.to_bytes(ARRAYS, INPUTS)
    for at in range(0, len(data), 3):
        with pytest.raises(DescantError):
            weights.from_bytes(data[:at], INPUTS, SHAPES)
        with contextlib.suppress(DescantError):
            flipped = data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]
            loaded = weights.from_bytes(flipped, INPUTS, SHAPES)
            assert loaded["hidden"] == pytest.approx(ARRAYS["hidden"])


def test_adamw_finds_a_minimum_and_decays_only_what_it_is_told_to():
    arrays = {name: np.ones(2, np.float32) for name in ("fitted", "decayed", "still")}
    optimiser = AdamW(arrays, rate=0.1, steps=300, warm_up=10, weight_decay={"decayed": 1})
    for _ in range(300):
        flat = np.zeros(2, np.float32)
        optimiser.step({"fitted": arrays["fitted"] - [3, -2], "decayed": flat, "still": flat})
    assert arrays["fitted"] == pytest.approx([3, -2], abs=1e-3)
    assert arrays["decayed"] == pytest.approx(0, abs=1e-3)
    assert (arrays["still"] == 1).all()
