"""For loops that vectorise: the logarithm and the exponential, to 12 digits. Libm's would not."""

import numpy as np

from descant_engine.compiled import kernel

LOG_2 = 0.6931471805599453
LANES = 8


@kernel
def whole_vectors(length: int) -> int:
    """Rounded up. A loop this long has no odd elements to finish one at a time."""
    return (length + LANES - 1) & -LANES


@kernel
def log(x: float) -> float:
    """Of a positive number."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa between √½ and √2.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    t = (mantissa - 1) / (mantissa + 1)
    s = t * t
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s / 13)))))
    return exponent * LOG_2 + 2 * t * series


@kernel
def exp(x: float) -> float:
    """Of a number from -700 to 700."""
    exponent = np.rint(x / LOG_2)
    r = x - exponent * LOG_2
    s = r * r
    # The [5/5] Padé approximant.
    even, odd = 30240 + s * (3360 + s * 30), r * (15120 + s * (420 + s))
    power = np.int64((np.int64(np.int32(exponent)) + 1023) << 52).view(np.float64)
    return float(power * (even + odd) / (even - odd))
