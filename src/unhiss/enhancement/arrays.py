"""Enhancing a recording that is held in memory."""

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.processors import run_whole
from unhiss.dsp.samples import MAX_CLIPS, Audio, as_samples, check_rate
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples


def enhance(
    audio: ArrayLike,
    rate: int,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    dereverb: bool | None = None,
    link: bool = False,
    jobs: int | None = None,
) -> Audio:
    """`audio` with the noise taken out: the same shape, type and length, with no delay.

    Args:
        audio: `(samples,)`, `(samples, channels)` or `(channels, samples)`, float or integer PCM.
            Up to 1,024 channels, or clips of one length.
        rate: In hertz.
        method: A name that `unhiss methods` lists, or a `Method`.
        max_reduction_db: The most attenuation, in dB. 0 returns the input.
        noise: The noise alone: an array at the same rate, a file, or `(start, stop)` in seconds.
            By default it is learnt from the recording.
        dereverb: Whether to take out the room's echo. By default, yes if the method can.
        link: Give all channels one treatment. By default each is cleaned on its own.
        jobs: The threads to use; by default, one for each core. It never changes the result.

    >>> hiss = np.random.default_rng(0).normal(0, 0.1, 16_000)
    >>> bool(enhance(hiss, 16_000).std() < 0.02)
    True
    """
    (samples, layout), rate = as_samples(audio, most=MAX_CLIPS), check_rate(rate)
    sample = noise_samples(noise, rate, lambda: [samples])
    denoiser = Denoiser(
        find_method(method), rate, samples.shape[1], max_reduction_db, sample, dereverb, link
    )
    if max_reduction_db == 0:
        return np.array(audio)  # float32 would round a finer type
    return layout.restore(run_whole(denoiser.for_recording(jobs), samples))
