"""Stretches that are not denoised: a jingle, a song."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from unhiss.dsp.pairing import Paired
from unhiss.dsp.processors import Chain, Processor, Untouched
from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError

Stretches = tuple[tuple[float, float], ...]
"""`(start, stop)` in seconds."""

_FADE_SECONDS = 0.05
_FOREVER_SECONDS = 1e9


def check_stretches(keep: Iterable[Any] | None) -> Stretches:
    try:
        pairs = [(start, stop) for start, stop in (() if keep is None else keep)]
    except (TypeError, ValueError):
        pairs = [(None, None)]
    if not all(isinstance(time, numbers.Real) for pair in pairs for time in pair):
        raise SettingError(f"keep takes (start, stop) in seconds, as in [(0, 12)], not {keep!r}")
    for start, stop in pairs:
        if not 0 <= start < stop or math.isinf(start):
            raise SettingError(
                f"a stretch to keep must run forward from 0 s on, not {start:g} to {stop:g}"
            )
    return tuple(sorted((float(start), float(stop)) for start, stop in pairs))


def slices(stretches: Stretches, per_second: float) -> list[slice]:
    """The samples or cells that each stretch touches."""
    bounded = np.round(np.minimum(stretches, _FOREVER_SECONDS) * per_second, 6)
    return [slice(math.floor(start), math.ceil(stop)) for start, stop in bounded]


def keeping(denoiser: Processor, stretches: Stretches, rate: int, channels: int) -> Processor:
    """`denoiser`, but for its input in the stretches. The fades lie outside them.

    It hears silence there, or it would learn a jingle as the noise and take the next words too.
    """
    kept, fade = slices(stretches, rate), round(_FADE_SECONDS * rate)

    def shares(start: int, count: int) -> Floats | None:
        """Of the denoised sound in each sample; None if it is all."""
        stop = start + count
        near = [each for each in kept if each.start - fade < stop and each.stop + fade > start]
        if not near:
            return None
        places, distance = np.arange(start, stop), np.full(count, fade)
        for each in near:
            outside = np.maximum(each.start - places, places + 1 - each.stop)
            np.clip(outside, 0, distance, out=distance)
        return (distance / fade).astype(np.float32)[:, None]

    def mute(block: Floats, _: Floats, start: int) -> Floats:
        share = shares(start, len(block))
        return block if share is None else block * (share > 0)

    def blend(original: Floats, denoised: Floats, start: int) -> Floats:
        share = shares(start, len(original))
        return denoised if share is None else (1 - share) * original + share * denoised

    muting = Paired(Untouched(channels), channels, mute)
    return Paired(Chain(muting, denoiser), channels, blend)
