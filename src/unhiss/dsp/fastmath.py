"""Float32 functions for kernels. Loops over them vectorise, where loops over libm's do not."""

import numpy as np

from unhiss.dsp.kernel import f32, inline
from unhiss.dsp.samples import Floats

_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_BITS_OF_ROOT_HALF = 0x3F3504F3
_LN2 = f32(np.log(2))
_LOG2_E = f32(1 / np.log(2))


@inline
def clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)


@inline
def smooth(average: float, x: float, factor: float) -> float:
    """One step of recursive averaging: `factor` of the average is kept."""
    return x + factor * (average - x)


@inline
def copy(values: Floats, into: Floats) -> None:
    """Numba's own assignment to a slice is far slower."""
    for i in range(len(values)):
        into[i] = values[i]


@inline
def convolve(values: Floats, window: Floats, out: Floats) -> None:
    """With a symmetric window, centred, and zeros past the ends."""
    for k in range(len(out)):
        out[k] = 0.0
    for tap in range(len(window)):
        shift = tap - len(window) // 2
        source, target = values[max(shift, 0) :], out[max(-shift, 0) :]
        for k in range(len(out) - abs(shift)):
            target[k] += window[tap] * source[k]


@inline
def exp(x: float) -> float:
    """Within 1e-5 of e to the `x`, relative. `x` is clipped to ±60, which keeps denormals away."""
    x = clip(x, -60.0, 60.0)
    octaves = np.floor(x * _LOG2_E + 0.5)
    r = x - octaves * _LN2
    series = 1.0 + r * (1.0 + r * (0.5 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120)))))
    bits = np.int32((np.int32(octaves) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    return series * f32(np.int32(bits).view(np.float32))


@inline
def log(x: float) -> float:
    """Within 1e-5 of the natural logarithm of a positive, normal `x`."""
    bits = np.float32(x).view(np.int32)
    octaves = np.int32(np.int32(bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS)
    mantissa = f32(np.int32(bits - (octaves << _MANTISSA_BITS)).view(np.float32))
    z = (mantissa - 1.0) / (mantissa + 1.0)
    return f32(octaves) * _LN2 + z * (2.0 + z * z * (2 / 3 + z * z * (2 / 5 + z * z * (2 / 7))))


@inline
def tanh(x: float) -> float:
    """Within 5e-5: the best ratio of polynomials of these degrees."""
    x = clip(x, -5.0, 5.0)
    s = x * x
    return x * (79.10504 + s * (8.048298 + s * 0.05181794)) / (79.12006 + s * (34.37794 + s))
