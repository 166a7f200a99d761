"""The second pass: from the levels of a whole cleaned recording to the processor that sets them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unhiss.audio.streams import filtered
from unhiss.dsp.processors import Chain, Processor
from unhiss.dsp.samples import Floats
from unhiss.production.gain import Gain
from unhiss.production.keeping import Stretches, slices
from unhiss.production.levelling import levelling_gains
from unhiss.production.loudness import foreseen, gain_to_reach, integrated, limiter
from unhiss.production.meter import CELLS_PER_SECOND, cell_size, measure
from unhiss.production.spool import Spool, excerpts

_FULL_SCALE = 0.999
_TOLERANCE_LU = 0.5
_EXCERPT, _EXCERPTS = 4 * CELLS_PER_SECOND, 20  # on which the limiter is tried


class Mastering(NamedTuple):
    processor: Processor
    notes: tuple[str, ...] = ()  # sentences on what will not be as asked


def plan_mastering(
    sound: Floats | Spool,
    rate: int,
    weights: Sequence[float],
    *,
    level: bool = False,
    loudness: float | None = None,
    keep: Stretches = (),
    has_full_scale: bool = False,
) -> Mastering:
    """`weights` say how much each channel counts towards the loudness."""
    cell, channels = cell_size(rate), len(weights)
    blocks = (sound[at : at + rate] for at in range(0, len(sound), rate))
    power, peaks = measure(blocks, rate, weights)
    gains = np.ones(len(power), np.float32)
    if level:
        gains = levelling_gains(power, slices(keep, rate / cell))
        power *= gains**2
        peaks *= np.maximum(gains, np.append(gains[1:], gains[-1:]))

    def error_at(gain: float) -> float:
        """By how much the loudness is foreseen too high, in a trial of the limiter itself."""
        parts = excerpts(len(power), _EXCERPT, _EXCERPTS)
        cells = np.concatenate([np.arange(*part.indices(len(power))) for part in parts])
        chain = Chain(Gain(gain * gains[cells], cell, channels), limiter(rate, channels))
        made = filtered((sound[part.start * cell : part.stop * cell] for part in parts), chain)
        error = foreseen(power[cells], peaks[cells], gain)
        error -= integrated(measure(made, rate, weights)[0])
        return error if math.isfinite(error) else 0  # the excerpts may be silent

    if loudness is not None:
        gain, short = gain_to_reach(loudness, power, peaks, error_at)
        chain = Chain(Gain(gain * gains, cell, channels), limiter(rate, channels))
        note = f"The loudness is {short:.1f} LU under its target; more would crush the peaks."
        return Mastering(chain, (note,) if short > _TOLERANCE_LU else ())
    if has_full_scale and (peak := float(peaks.max(initial=0))) > 1:
        # A limiter would flatten the very peaks that were rebuilt.
        note = f"Turned down by {20 * np.log10(peak):.1f} dB, so that the new peaks fit."
        return Mastering(Gain(_FULL_SCALE / peak * gains, cell, channels), (note,))
    return Mastering(Gain(gains, cell, channels))
