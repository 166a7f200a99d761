"""The hum in a stretch of one channel: one drifting phase, and slow amplitudes for its harmonics.

Every estimate is a mean in which a harmonic counts, at each moment, by how little else lies on
it. So the pauses and the gaps between a voice's harmonics decide, and the voice is left alone.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Doubles, Floats
from unhiss.production.hum.cycles import Amplitudes, Cycles
from unhiss.production.hum.pitch import follow_pitch
from unhiss.production.hum.search import Detection
from unhiss.production.hum.smoothing import blurred, smooth

DRIFT = 1.5e-3  # radians a hop by which the pitch may change in a hop: 0.03 Hz in a second
MEMORY = 30  # hops over which amplitudes are averaged, on each side
CLOSEST = 1e-4  # of its power, that a harmonic is ever taken to be known within
ABSENT = 0.15  # of the hum's power: with less at its harmonics, the microphone is muted
LOUDER = 4  # times the hum's power: more is a voice that holds a note, unless it outlasts a breath
_DOUBT = 5  # variances of an amplitude, under which it is chance


class Fit(NamedTuple):
    """At each knot."""

    cycles: Doubles
    amplitudes: Amplitudes
    precision: Doubles  # of the amplitudes
    is_present: NDArray[np.bool_]


def fit_hum(samples: Floats, basis: Cycles, detection: Detection) -> Fit:
    cycles = basis.step * np.arange(-(-len(samples) // basis.hop) + 1, dtype=np.float64)
    seen = detection.harmonics[detection.harmonics <= len(basis.numbers)]
    found = basis.analyse(samples, cycles)[:, seen - 1]
    is_loud = power_of(found).sum(axis=1) > ABSENT * detection.power
    is_loud[[0, -1]] = is_loud[1], is_loud[-2]
    is_present = is_loud & np.roll(is_loud, 1) & np.roll(is_loud, -1)
    is_present[[0, -1]] = is_loud[[0, -1]]
    counts = is_present[:, None].astype(float)
    counts[[0, -2, -1]] = 0  # these frames are cut short
    least = 1e-4 * CLOSEST * detection.power
    cycles += follow_pitch(found, seen, counts, least)

    found, phase = basis.analyse(samples, cycles), np.zeros(len(cycles))
    weights = counts / blurred(power_of(found) + least)
    for memory in (MEMORY // 3, MEMORY, MEMORY):
        amplitudes, precision = _mean(found, weights, memory)
        weights = counts / blurred(power_of(found - amplitudes) + _floor(amplitudes, least))
        slopes = basis.numbers * significant(amplitudes, precision)
        turn = _phase_error(found - amplitudes, slopes, weights, phase + 2 * np.pi * cycles)
        found, phase = found * _unwinding(turn, len(basis.numbers)), phase + turn
    return Fit(cycles + phase / (2 * np.pi), *_mean(found, weights, MEMORY), is_present)


def significant(amplitudes: Amplitudes, precision: Doubles) -> Amplitudes:
    """Shrunk, so that a harmonic that the hum lacks is not taken out of the voice."""
    return amplitudes * (1 - _DOUBT / np.maximum(power_of(amplitudes) * precision, _DOUBT))


def power_of(amplitudes: Amplitudes) -> Doubles:
    return amplitudes.real**2 + amplitudes.imag**2


def _floor(amplitudes: Amplitudes, least: float) -> Doubles:
    return CLOSEST * power_of(amplitudes) + least


def _phase_error(
    errors: Amplitudes, slopes: Amplitudes, weights: Doubles, phase: Doubles
) -> Doubles:
    """One Gauss-Newton step towards the likeliest phase, whose pitch makes a random walk."""
    from scipy.linalg import solveh_banded  # slow to import, and seldom needed

    pull = (weights * (errors * slopes.conj()).imag).sum(axis=1)
    stiffness, count = DRIFT**-2, len(phase)
    ones = np.ones(count - 2)
    bands = np.zeros((3, count))
    bands[0] = np.convolve(ones, [1, 4, 1])
    bands[1, :-1], bands[2, :-2] = np.convolve(ones, [-2, -2]), ones
    bands *= stiffness
    bands[0] += (weights * power_of(slopes)).sum(axis=1) + 1
    bend = stiffness * np.convolve(np.diff(phase, 2), [1, -2, 1])
    return solveh_banded(bands, pull - bend, lower=True)


def _unwinding(phase: Doubles, harmonics: int) -> Amplitudes:
    return np.cumprod(np.repeat(np.exp(-1j * phase)[:, None], harmonics, axis=1), axis=1)


def _mean(found: Amplitudes, weights: Doubles, memory: int) -> tuple[Amplitudes, Doubles]:
    precision = smooth(weights, memory) + 1e-200
    return smooth(weights * found, memory) * (1 / precision), precision
