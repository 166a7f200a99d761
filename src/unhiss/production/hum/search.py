"""Whether a few seconds of one channel hold mains hum, and at what pitch.

Hum is lines that are still there in the quietest moments, keep their phase, and lie on multiples
of 50 or 60 Hz. Nearly all sound fails the first test, which costs little.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Doubles, Floats

PROBE_SECONDS, LEAST_SECONDS = 4.0, 1.2
BREATH_SECONDS = 12  # no note is held for longer

_WORD_SECONDS = 1.7
_MAINS_HZ = (50, 60)
_OFF_PITCH = 0.016  # the nearest notes of the scale are 2 % away
_RATE, _SIZE, _HOP = 2300, 384, 192
_WINDOW = np.hanning(_SIZE + 1)[:-1].astype(np.float32)
_WINDOW /= _WINDOW.sum()
_LOWEST_BIN, _HIGHEST_BIN = 6, 160
_QUIET_SHARE = 0.2
_CONTRAST = 8.0  # of a line's power over that of the bins on either side
# Of all the power. The denoiser deals with less, and a lone fundamental is hard to hear.
_FAINTEST, _FAINTEST_ALONE, _MUTED = 4e-4, 2.5e-3, 1e-5
_STEADY = 0.55  # and more over few frames, where chance does better
_SPREAD_HZ = 0.15  # between the pitches that the lines give


class Detection(NamedTuple):
    hertz: float
    harmonics: NDArray[np.int64]
    power: float  # the sum of their squared amplitudes, each one-sided
    is_sure: bool  # if not, it may be a note an octave above the mains


def find_hum(samples: Floats, rate: int) -> Detection | None:
    factor = _decimation(rate)
    if len(samples) < LEAST_SECONDS * rate:
        return None
    frames = np.empty((max(len(samples) // factor // _HOP - 1, 0), _SIZE), np.float32)
    sums = np.empty(_HOP, np.float32)
    _decimated_frames(np.ascontiguousarray(samples), factor, _WINDOW, sums, frames)
    spectra = scipy.fft.rfft(frames)[:, : _HIGHEST_BIN + 4]
    power = np.abs(spectra.T) ** 2
    totals = power[_LOWEST_BIN:].sum(axis=0)
    mean = totals.sum() / max(len(totals), 1)
    if not (is_heard := totals > _MUTED * mean).all():  # a mute is no pause
        spectra, power, totals = spectra[is_heard], power[:, is_heard], totals[is_heard]
    if len(totals) < 5:
        return None
    floor = np.sort(power)[:, int(_QUIET_SHARE * len(totals))]
    bins = _lines(floor)
    if floor[bins].sum() <= _FAINTEST * mean:
        return None
    turns, steadiness = _turns(spectra[:, bins], floor[bins], bins)
    is_steady = steadiness > _STEADY + 3.5 / len(totals)
    bins, turns = bins[is_steady], turns[is_steady]
    if not (comb := _best_comb(turns * rate / factor / _HOP, floor[bins])):
        return None
    hertz, numbers = comb
    bins, harmonics = bins[numbers > 0], numbers[numbers > 0]
    if floor[bins].sum() <= (_FAINTEST if harmonics.max() > 1 else _FAINTEST_ALONE) * mean:
        return None
    could_be_a_word = len(samples) < _WORD_SECONDS * rate
    is_sure = bool((harmonics % 2).any()) or (
        not could_be_a_word and _is_spoken_over(power, totals, bins)
    )
    return Detection(hertz, harmonics, float(floor[bins].sum()), is_sure)


@functools.cache
def _decimation(rate: int) -> int:
    """To a rate that is no multiple of the mains, or a note's aliases would lie on its comb."""
    factor = max(round(rate / _RATE), 1)
    while factor > 1 and any(abs(math.remainder(rate / factor, hz)) < 4 for hz in _MAINS_HZ):
        factor += 1
    return factor


def _lines(floor: Floats) -> NDArray[np.int64]:
    def shifted(by: int) -> Floats:
        return floor[_LOWEST_BIN + by : _HIGHEST_BIN + by]

    beside = np.maximum(shifted(-3) + shifted(-4), shifted(3) + shifted(4)) / 2
    is_peak = (shifted(0) > shifted(-1)) & (shifted(0) >= shifted(1))
    return _LOWEST_BIN + np.flatnonzero(is_peak & (shifted(0) > _CONTRAST * beside))


def _turns(
    lines: NDArray[np.complex64], floor: Floats, bins: NDArray[np.int64]
) -> tuple[Doubles, Doubles]:
    """The cycles that each line makes in a hop, and from 0 to 1 how steadily, where it is alone."""
    size = np.maximum(np.abs(lines) / np.sqrt(floor, dtype=np.float64), 1)
    weights = (size[1:] * size[:-1]) ** -2
    steps = np.exp(1j * np.diff(np.angle(lines), axis=0))
    mean = (weights * steps).sum(axis=0) / weights.sum(axis=0)
    expected = bins * _HOP / _SIZE
    return expected + np.angle(mean * np.exp(-2j * np.pi * expected)) / (2 * np.pi), np.abs(mean)


def _best_comb(hertz: Doubles, power: Floats) -> tuple[float, NDArray[np.int64]] | None:
    """The mains' pitch, and which harmonic each line is: 0 if none."""
    best, most = None, 0.0
    for mains in _MAINS_HZ:
        numbers = np.maximum(np.rint(hertz / mains), 1).astype(np.int64)
        pitches = hertz / numbers
        for pitch in pitches[np.abs(pitches / mains - 1) < _OFF_PITCH]:
            fits = np.abs(pitches - pitch) < _SPREAD_HZ * (1 + 2 / numbers)
            found, score = numbers[fits], float(np.sqrt(power[fits]).sum())
            # A higher note has only every third or fourth harmonic, and a chord a few by chance.
            is_comb = np.gcd.reduce(found) <= 2 and (found.min() <= 3 or len(found) >= 5)
            if is_comb and score > most:
                mean = float(np.average(pitches[fits], weights=power[fits] * found**2.0))
                best, most = (mean, numbers * fits), score
    return best


def _is_spoken_over(power: Floats, totals: Floats, bins: NDArray[np.int64]) -> bool:
    """Whether another sound comes and goes while the lines last."""
    on_lines = np.zeros(len(power), bool)
    on_lines[bins[:, None] + np.arange(-2, 3)] = True
    others = np.sort(power[_LOWEST_BIN:][~on_lines[_LOWEST_BIN:]].sum(axis=0) / totals)
    quiet, busy = others[int(0.1 * len(others))], others[int(0.7 * len(others))]
    return bool(busy > 0.1 and busy / (1 - busy + 1e-9) > 4 * quiet / (1 - quiet + 1e-9))


@kernel
def _decimated_frames(
    samples: Floats, factor: int, window: Floats, sums: Floats, frames: Floats
) -> None:
    """Windowed frames, half overlapping, of the means of `factor` samples."""
    hop = len(window) // 2
    for t in range(len(frames) + 1):
        part = samples[t * hop * factor :]
        sums[:] = 0.0
        for offset in range(factor):
            for n in range(hop):
                sums[n] += part[np.uint64(n * factor + offset)]  # unsigned needs no test of sign
        for n in range(hop if t < len(frames) else 0):
            frames[t, n] = sums[n] * window[n] / f32(factor)
        for n in range(hop if t > 0 else 0):
            frames[t - 1, hop + n] = sums[n] * window[hop + n] / f32(factor)
