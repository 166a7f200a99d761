"""A method's insides, for each frame and bin."""

from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.processors import run_whole
from unhiss.dsp.samples import MAX_CLIPS, as_samples, check_rate
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.errors import unknown_name
from unhiss.stages.base import PER_BIN

_USUAL = ("power", "noise_power", "posterior_snr", "prior_snr", "speech_presence", "gain")


class Trace(SimpleNamespace):
    """`audio`, the centre `time` of each frame, each bin's `frequency`, and `(frames, bins)`
    arrays named as in `Frame`."""


def trace(
    audio: ArrayLike,
    rate: int,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    dereverb: bool | None = None,
    link: bool = False,
    keep: Iterable[str] = _USUAL,
) -> Trace:
    """Run `enhance`, and keep the arrays of `Frame` that `keep` names, as they were in each frame.

    Stages skip silent and muted frames, where the gain is 1 and all else 0. Over several channels,
    powers are added up and the other arrays are averaged. The network's `gain` includes what its
    filter does to the level. The other arguments are those of `enhance`.

    Args:
        keep: Names of the arrays of `Frame`.

    >>> trace(np.random.default_rng(0).normal(size=16_000), 16_000).prior_snr.shape
    (64, 257)
    """
    (samples, layout), rate = as_samples(audio, most=MAX_CLIPS), check_rate(rate)
    names = (keep,) if isinstance(keep, str) else tuple(keep)
    for name in names:
        if name not in PER_BIN:
            raise unknown_name("array", name, PER_BIN)
    chosen, sample = find_method(method), noise_samples(noise, rate, lambda: [samples])
    denoiser = Denoiser(chosen, rate, samples.shape[1], max_reduction_db, sample, dereverb, link)
    output = layout.restore(run_whole(denoiser.for_recording(), samples))
    found = run_whole(replace(denoiser, findings=names or ("gain",)).for_recording(), samples)
    arrays = {
        name: (np.sum if name.endswith("power") else np.mean)(found[:, :, index], axis=1)
        for index, name in enumerate(names)
    }
    stft = chosen.frames.stft(rate)
    time = ((np.arange(len(found)) + 1) * stft.hop - stft.size / 2) / rate
    frequency = np.fft.rfftfreq(stft.size, 1 / rate).astype(np.float32)
    return Trace(audio=output, time=time, frequency=frequency, **arrays)
