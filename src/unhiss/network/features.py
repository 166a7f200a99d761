"""What the network hears of each frame. Nothing in it depends on the recording's level."""

import functools
import math
from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import clip, exp, log, smooth
from unhiss.dsp.kernel import f32, fusable, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.network.bands import BIN_HZ, FILTERED_BINS, Edges, within

# Of each band, as logarithms of power ratios: the classical posterior and decision-directed prior
# SNR, the band against the running level of the whole, and against its own running level.
LEVEL_FEATURES = 4
POSTERIOR, PRIOR, SHAPE, CHANGE = range(LEVEL_FEATURES)
SCALE = f32(0.25)  # per neper of power
# Of each filtered bin, as complex numbers: its phase against the last frame, which tells its
# frequency, and against the next bin, which tells when in the frame it sounds.
PHASE_FEATURES = 4

PITCH_SHARPNESS = 40.0
_PITCHES_HZ = np.geomspace(65, 520, 256)
_MEMORY_SECONDS = 1.5
PRIOR_SMOOTHING = f32(0.92)
LEVEL_BINS = 640  # to 20 kHz: what cannot be heard does not count in the running level
EMPTY = f32(1e-9)  # of the running level: a band under this counts as having nothing in it


class LevelFeatures(NamedTuple):
    edges: Edges
    memory: float
    running: Floats  # the weight of the past, and the mean log of the frame's power
    bands: Floats  # rows: power, noise power, the last speech SNR, and the mean log of the power
    rows: Floats

    @staticmethod
    def start(edges: Edges, bins: int, hop_seconds: float) -> "LevelFeatures":
        memory = f32((1 / math.e) ** (hop_seconds / _MEMORY_SECONDS))
        bands, rows = (np.zeros((n, len(edges) - 1), np.float32) for n in (4, LEVEL_FEATURES))
        return LevelFeatures(within(edges, bins), memory, np.zeros(2, np.float32), bands, rows)


@fusable
def level_features(state: LevelFeatures, tracked: Floats) -> Floats:
    """`(frames, bands, LEVEL_FEATURES)`, for frames whose first two arrays in `(frames, arrays,
    bins)` are the power and the noise's."""
    features = np.empty((len(tracked), len(state.edges) - 1, LEVEL_FEATURES), np.float32)
    _level_features(state, tracked, features)
    return features


@kernel
def _level_features(state: LevelFeatures, tracked: Floats, features: Floats) -> None:
    power, noise_power, rows = state.bands[0], state.bands[1], state.rows
    last_speech_snr, mean_log_power = state.bands[2], state.bands[3]
    for t in range(len(tracked)):
        _band_means(tracked[t, 0], state.edges, power)
        _band_means(tracked[t, 1], state.edges, noise_power)
        total = 0.0
        for k in range(min(tracked.shape[2], LEVEL_BINS)):
            total += tracked[t, 0, k]
        state.running[0] = state.memory * state.running[0] + 1.0
        kept = 1.0 - 1.0 / state.running[0]
        state.running[1] = level = smooth(state.running[1], log(total), kept)
        empty = max(EMPTY * exp(level), 1e-30)

        for band in range(len(power)):
            heard, noise = power[band] + empty, noise_power[band] + empty
            posterior = max(min(heard, 1e6 * noise) / noise, 1e-3)
            prior = smooth(last_speech_snr[band], max(posterior - 1.0, 0.0), PRIOR_SMOOTHING)
            prior = max(prior, 0.01)
            last_speech_snr[band] = (prior / (1.0 + prior)) ** 2 * posterior
            rows[POSTERIOR, band], rows[PRIOR, band] = log(posterior), log(prior)
            rows[SHAPE, band] = log(heard)
        for band in range(len(power)):
            log_power = rows[SHAPE, band]
            mean_log_power[band] = mean = smooth(mean_log_power[band], log_power, kept)
            rows[SHAPE, band], rows[CHANGE, band] = log_power - level + 8.0, log_power - mean
        for band in range(len(power)):
            for feature in range(LEVEL_FEATURES):
                features[t, band, feature] = SCALE * rows[feature, band]


@inline
def _band_means(values: Floats, edges: Edges, out: Floats) -> None:
    for band in range(len(out)):
        total = 0.0
        k, stop = np.uint64(edges[band]), np.uint64(edges[band + 1])
        width = max(f32(stop - k), 1.0)
        while k < stop:
            total += values[k]
            k += np.uint64(1)
        out[band] = total / width


@fusable
def phase_features(spectra: Spectra, before: Spectra) -> Floats:
    """`(frames, FILTERED_BINS, PHASE_FEATURES)`. `before` is the frame before the first."""
    features = np.zeros((len(spectra), FILTERED_BINS, PHASE_FEATURES), np.float32)
    _phase_features(spectra, before, features)
    return features


@kernel
def _phase_features(spectra: Spectra, before: Spectra, features: Floats) -> None:
    for t in range(len(spectra)):
        now, last = spectra[t], spectra[t - 1] if t else before
        for k in range(min(FILTERED_BINS, spectra.shape[2] - 1)):
            # The signs are those that a steady tone would give.
            _coherence(now, k, last, k, -1.0 if k & 1 else 1.0, features[t, k])
            _coherence(now, k, now, k + 1, -1.0, features[t, k, 2:])


@inline
def _coherence(a: Spectra, i: int, b: Spectra, j: int, sign: float, out: Floats) -> None:
    """Bin `i` of `a` times the conjugate of bin `j` of `b`, over their mean power."""
    real, imaginary, power = 0.0, 0.0, 1e-30
    for channel in range(len(a)):
        x, y = a[channel, i], b[channel, j]
        real += x.real * y.real + x.imag * y.imag
        imaginary += x.imag * y.real - x.real * y.imag
        power += x.real * x.real + x.imag * x.imag + y.real * y.real + y.imag * y.imag
    out[0] = clip(2.0 * sign * real / power, -1.0, 1.0)
    out[1] = clip(2.0 * sign * imaginary / power, -1.0, 1.0)


@functools.cache
def pitch_combs() -> tuple[Floats, Floats]:
    """For each candidate pitch, a cosine that peaks at its harmonics, `(pitches, FILTERED_BINS)`;
    and the same as SWIPE weights it, to score a spectrum by (Camacho and Harris 2008)."""
    hertz = np.arange(FILTERED_BINS) * BIN_HZ
    harmonic = hertz / _PITCHES_HZ[:, None]
    combs = np.cos(2 * np.pi * harmonic) * np.where(harmonic < 0.75, 0.5 * (harmonic > 0.25), 1)
    weighted = combs / np.sqrt(hertz + BIN_HZ)
    weighted /= np.linalg.norm(weighted, axis=1, keepdims=True)
    return combs.astype(np.float32), weighted.astype(np.float32)
