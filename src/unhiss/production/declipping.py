"""Rebuilding clipped peaks: those that make the spectrum sparse, and are at least as tall.

FFmpeg's `adeclip` gains half as many decibels, and takes longer.
"""

import functools

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.clipping import clipped_places
from unhiss.dsp.processors import Processor, in_pieces
from unhiss.dsp.samples import Floats

_CUTS = (8, 0.25, 0.25, 0.01)
_HOP_SECONDS = 0.032
_THRESHOLDS = np.geomspace(1e-2, 1e-6, 60, dtype=np.float32)  # of a frame's strongest bin's power
_MOMENTUM = 0.9


def declipper(rate: int, channels: int, jobs: int) -> Processor:
    """Changes only the samples that are clipped."""
    return in_pieces(functools.partial(declip, rate=rate), _CUTS, rate, channels, jobs)


def declip(samples: Floats, rate: int) -> None:
    """A piece of one channel, in place, by iterative shrinkage of the frames that are clipped."""
    if not len(clipped := clipped_places(samples)):
        return
    hop = scipy.fft.next_fast_len(round(_HOP_SECONDS * rate), real=True)
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    starts = hop * np.union1d(clipped // hop, clipped // hop + 1)
    peak = np.abs(samples).max()
    frames = window * sliding_window_view(np.pad(samples / peak, (hop, 2 * hop)), 2 * hop)[starts]
    # `(2, clipped)`: each sample lies late in one frame, and early in the next.
    rows = np.searchsorted(starts, clipped // hop * hop) + np.array([[0], [1]])
    columns = clipped + hop - starts[rows]
    weights, cut = window[columns], samples[clipped] / peak
    strongest = (np.abs(scipy.fft.rfft(frames)) ** 2).max(axis=1, keepdims=True)
    rebuilt = cut
    for threshold in _THRESHOLDS:
        spectra, least = scipy.fft.rfft(frames), threshold * strongest
        spectra *= 1 - least / np.maximum(spectra.real**2 + spectra.imag**2, least)
        sparse = (weights * scipy.fft.irfft(spectra, 2 * hop)[rows, columns]).sum(axis=0)
        last, rebuilt = rebuilt, cut * np.maximum(sparse / cut, 1)
        frames[rows, columns] = weights * (rebuilt + _MOMENTUM * (rebuilt - last))
    samples[clipped] *= rebuilt / cut
