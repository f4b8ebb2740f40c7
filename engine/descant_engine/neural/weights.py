"""A network's arrays as an .npz file that records which inputs they were trained on.

Nothing is pickled. Compiled code does not check its indices, and a file may be a stranger's, so
every shape is checked here.
"""

import io
import json
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Float32s
from descant_engine.errors import DescantError

Inputs = Mapping[str, int]
"""In order, the name of each input or block of inputs, and how many values it has."""
Shapes = Mapping[str, tuple[int | str, ...]]
"""A size given as a word, such as "units", may be anything, but the same wherever it appears."""

DAMAGED = "The model's weights are damaged. Train it again."
_INPUTS = "__inputs__"


def to_bytes(arrays: Mapping[str, ArrayLike], inputs: Inputs, half: bool = False) -> bytes:
    """With `half`, the file holds 16-bit floats."""
    stored = {name: np.asarray(each, "f2" if half else "f4") for name, each in arrays.items()}
    stored[_INPUTS] = np.array(json.dumps(dict(inputs)))
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **stored)
    return file.getvalue()


def from_bytes(data: bytes, inputs: Inputs, shapes: Shapes) -> dict[str, Float32s]:
    try:
        stored = dict(np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False))
        trained_on = str(stored.pop(_INPUTS, ""))
        arrays = {name: np.asarray(each, np.float32, order="C") for name, each in stored.items()}
    except Exception as error:  # Each compression that a damaged header may name has its own.
        raise DescantError(DAMAGED) from error
    if trained_on != json.dumps(dict(inputs)):
        raise DescantError("The model's weights were trained on other inputs. Train it again.")
    if not _fit(arrays, shapes) or not all(np.isfinite(each).all() for each in arrays.values()):
        raise DescantError(DAMAGED)
    return arrays


def _fit(arrays: Mapping[str, Float32s], shapes: Shapes) -> bool:
    sizes: dict[str, int] = {}
    return arrays.keys() == shapes.keys() and all(
        arrays[name].ndim == len(shape)
        and all(
            found == (sizes.setdefault(size, found) if isinstance(size, str) else size)
            for size, found in zip(shape, arrays[name].shape, strict=True)
        )
        for name, shape in shapes.items()
    )
