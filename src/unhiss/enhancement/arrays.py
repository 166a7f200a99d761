"""Enhancing a recording that is held in memory."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.processors import run_whole
from unhiss.dsp.samples import MAX_CLIPS, Audio, as_samples, check_rate
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise
from unhiss.enhancement.options import Options
from unhiss.production.keeping import check_stretches, slices


def enhance(
    audio: ArrayLike,
    rate: int,
    *,
    method: str | Method = "auto",
    max_reduction_db: float | None = None,
    noise: Noise | None = None,
    dereverb: bool | None = None,
    link: bool = False,
    dehum: bool = True,
    keep: Iterable[tuple[float, float]] | None = None,
    declip: bool = False,
    level: bool = False,
    loudness: float | None = None,
    jobs: int | None = None,
) -> Audio:
    """`audio` with the noise taken out: the same shape, type and length, with no delay.

    Args:
        audio: `(samples,)`, `(samples, channels)` or `(channels, samples)`, float or integer PCM.
            Up to 1,024 channels, or clips of one length.
        rate: In hertz.
        method: A name that `unhiss methods` lists, or a `Method`.
        max_reduction_db: The most attenuation, in dB. 0 takes nothing out.
        noise: The noise alone: an array at the same rate, a file, or `(start, stop)` in seconds.
            By default it is learnt from the recording.
        dereverb: Whether to take out the room's echo. By default, yes if the method can.
        link: Give all channels one treatment. By default each is cleaned on its own.
        dehum: Subtract mains hum first, where there is some. False leaves it to the method.
        keep: `(start, stop)` in seconds of each stretch that is not to be denoised.
        declip: Rebuild the peaks that a recorder cut off, before denoising.
        level: Even out loud and quiet talkers, with one gain for all channels.
        loudness: In LUFS, of all channels together. True peaks stay at or under -1 dB.
        jobs: The threads to use; by default, one for each core. It never changes the result.

    >>> hiss = np.random.default_rng(0).normal(0, 0.1, 16_000)
    >>> bool(enhance(hiss, 16_000).std() < 0.02)
    True
    """
    (samples, layout), rate = as_samples(audio, most=MAX_CLIPS), check_rate(rate)
    options = Options(
        method=find_method(method),
        max_reduction_db=max_reduction_db,
        noise=noise,
        dereverb=dereverb,
        link=link,
        dehum=dehum,
        keep=check_stretches(keep),
        declip=declip,
        level=level,
        loudness=loudness,
    )
    denoiser = options.denoiser(rate, samples.shape[1], lambda: [samples])
    only_denoises = not (declip or options.sets_level)
    if max_reduction_db == 0 and only_denoises:
        return np.array(audio)  # float32 would round a finer type
    samples = run_whole(options.cleaner(denoiser, jobs), samples)
    if not only_denoises:
        weights, is_pcm = [1] * samples.shape[1], layout.dtype.kind != "f"
        mastering = options.mastering(samples, rate, weights, has_full_scale=is_pcm)
        return layout.restore(run_whole(mastering.processor, samples))
    result = layout.restore(samples)
    for kept in slices(options.keep, rate):  # again, lest float32 round them
        where = (slice(None), kept) if layout.channels_first else (kept,)
        result[where] = np.asarray(audio)[where]
    return result
