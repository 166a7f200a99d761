"""`score`: check and align a pair, then take the measures that were asked for."""

import math
import numbers
from collections.abc import Iterable
from statistics import fmean

from numpy.typing import ArrayLike

from unhiss.dsp.samples import check_rate
from unhiss.errors import AudioError, SettingError
from unhiss.measures import pesq
from unhiss.measures.bss_eval import sdr
from unhiss.measures.catalogue import choose_measures
from unhiss.measures.delay import remove_delay, warn_of_lengths
from unhiss.measures.dnsmos import DnsmosMeter
from unhiss.measures.ratios import si_sdr, snr
from unhiss.measures.segmental import SEGMENTAL, segmental_scores, snr_loss
from unhiss.measures.signals import Signal, as_signal, is_silent, match_channels
from unhiss.measures.stoi import stoi_scores

MIN_RATE = 8000  # the critical bands reach 4 kHz
MIN_SECONDS = 0.25
_LAST_FRAME_SECONDS = 0.05
_DNSMOS_KEYS = ("dnsmos_sig", "dnsmos_bak", "dnsmos")


def score(
    clean: ArrayLike,
    processed: ArrayLike,
    rate: int,
    *,
    measures: str | Iterable[str] | None = None,
    align: bool = True,
    snr_loss_limit_db: float = 3,
) -> dict[str, float]:
    """How close `processed` is to `clean`, both at `rate` hertz, by each of `measures`.

    The longer signal is cut. Channels are scored apart and averaged, except that `snr` pools their
    energy. Every value is finite.

    Args:
        clean: The reference: `(samples,)` or `(samples, channels)`, float or integer PCM.
        processed: The signal to judge, likewise.
        rate: In hertz, from 8,000 up.
        measures: Keys of `MEASURES`. By default, all that are installed, except `segsnr_unclamped`
            and DNSMOS.
        align: Remove a constant delay of up to 1.25 s either way, with a `DelayWarning`.
        snr_loss_limit_db: The error in a band, in dB, that counts as total loss (Ma & Loizou 2011).

    >>> import numpy as np
    >>> tone = np.sin(np.arange(8000))
    >>> round(score(tone, 0.9 * tone, 8000, measures=["segsnr"])["segsnr"], 3)
    20.0
    """
    keys, rate = choose_measures(measures), check_rate(rate)
    if rate < MIN_RATE:
        raise AudioError(f"scoring needs at least {MIN_RATE} Hz, not {rate}; resample both signals")
    if not isinstance(snr_loss_limit_db, numbers.Real) or not 0 < snr_loss_limit_db < math.inf:
        raise SettingError(f"snr_loss_limit_db must be above 0 dB, not {snr_loss_limit_db!r}")
    x, _ = as_signal(clean, "the reference")
    y, _ = as_signal(processed, "the processed signal")
    x = match_channels(x, "the reference", y, "the processed signal")
    _check_length("the reference", x, rate)
    _check_length("the processed signal", y, rate)
    warn_of_lengths(x, y, rate)
    if align:
        x, y = remove_delay(x, y, rate)
    y = y[: len(x)]
    _check_length("the overlap of the two signals", y, rate)

    channels = [
        _score_channel(reference, output, rate, set(keys), snr_loss_limit_db)
        for reference, output in zip(x.T, y.T, strict=True)
        if not is_silent(reference[: len(y)])
    ]
    if not channels:
        raise AudioError("the reference is silent, so there is nothing to score against")
    return {
        key: snr(x[: len(y)], y) if key == "snr" else fmean(one[key] for one in channels)
        for key in keys
    }


def _check_length(name: str, signal: Signal, rate: int) -> None:
    if len(signal) < MIN_SECONDS * rate:
        raise AudioError(
            f"{name} is too short to score: {len(signal) / rate:.3f} s, under {MIN_SECONDS} s"
        )


def _score_channel(
    uncut: Signal, processed: Signal, rate: int, keys: set[str], snr_loss_limit_db: float
) -> dict[str, float]:
    clean = uncut[: len(processed)]
    # Many enhancers drop their last frame, and published PESQ scores keep it in the reference.
    last_frame_dropped = len(uncut) - len(processed) <= _LAST_FRAME_SECONDS * rate
    composite = bool(keys & pesq.COMPOSITES)
    resampled = rate != pesq.pesq_rate(rate)
    if composite:
        keys = keys | {"pesq"} | (set() if resampled else pesq.COMPOSITE_PARTS)

    scores = segmental_scores([(clean, processed)], rate, keys & SEGMENTAL.keys())
    scores |= stoi_scores(clean, processed, rate, keys)
    scores |= pesq.pesq_scores(uncut if last_frame_dropped else clean, processed, rate, keys)
    if "si_sdr" in keys:
        scores["si_sdr"] = si_sdr(clean, processed)
    if "sdr" in keys:
        scores["sdr"] = sdr(clean, processed)
    if "snr_loss" in keys:
        scores["snr_loss"] = snr_loss(clean, processed, rate, snr_loss_limit_db)
    if not keys.isdisjoint(_DNSMOS_KEYS):
        meter = DnsmosMeter(rate)
        meter.add(processed[:, None])
        scores |= zip(_DNSMOS_KEYS, meter.finish(), strict=True)
    if composite:
        parts = scores
        if resampled:  # the regression holds only at PESQ's rates
            pieces = (segment[:2] for segment in pesq.pesq_segments(clean, processed, rate))
            parts = segmental_scores(pieces, pesq.pesq_rate(rate), pesq.COMPOSITE_PARTS)
        scores |= pesq.composites(scores["pesq"], rate, parts)
    return scores
