"""PESQ (ITU-T P.862) from the `pesq` package, and the composites built on it."""

import math
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np
import soxr

from unhiss.errors import AudioError, import_extra
from unhiss.measures.segments import Segment, segments, without_gaps
from unhiss.measures.signals import Signal, is_silent, peak

Band = Literal["narrowband", "wideband"]

COMPOSITES = frozenset({"csig", "cbak", "covl"})
COMPOSITE_PARTS = frozenset({"llr_uncapped", "wss", "segsnr"})

# The C code has room for 50 utterances and writes past it unchecked. An utterance and its pause
# take at least 388 ms, so 18 s, with the 0.6 s of padding that it adds, cannot hold too many.
_MAX_SECONDS = 18
_LOWEST_RAW = -0.5
# MOS-LQO = 0.999 + 4 / (1 + exp(offset − slope · raw)), from P.862.1 and P.862.2.
_OFFSET_AND_SLOPE = {"narrowband": (4.6607, 1.4945), "wideband": (3.8224, 1.3669)}


def pesq_band(rate: int) -> Band:
    """The band in which the key `pesq` is measured for audio at `rate` hertz."""
    return "narrowband" if rate <= 8000 else "wideband"


def pesq_rate(rate: int) -> int:
    """The rate at which PESQ and the composites are measured."""
    return 8000 if pesq_band(rate) == "narrowband" else 16000


def pesq_segments(clean: Signal, processed: Signal, rate: int) -> Iterator[Segment]:
    """The pair at `pesq_rate`, in pieces that are safe for the C code."""
    # PESQ would count padding as perfect speech.
    for segment in segments(*without_gaps(clean, processed, rate), rate, _MAX_SECONDS):
        if rate == pesq_rate(rate):
            yield segment
        else:
            x, y = (soxr.resample(signal, rate, pesq_rate(rate)) for signal in segment[:2])
            yield Segment(x, y, segment.weight)


def pesq_scores(
    clean: Signal, processed: Signal, rate: int, keys: Collection[str]
) -> dict[str, float]:
    """`pesq` and `pesq_raw`, running PESQ once for each band that `keys` need."""
    bands: dict[str, Band] = {"pesq": pesq_band(rate), "pesq_raw": "narrowband"}
    wanted = {key: band for key, band in bands.items() if key in keys}
    mos = {band: _mean_mos(clean, processed, rate, band) for band in set(wanted.values())}
    return {key: mos[band] if key == "pesq" else _raw(mos[band]) for key, band in wanted.items()}


def composites(mos: float, rate: int, parts: dict[str, float]) -> dict[str, float]:
    """Predicted ratings of the speech, the background and the whole (Hu & Loizou 2008)."""
    # They were fitted to the raw narrowband score; wideband results in print use MOS-LQO.
    pesq = _raw(mos) if pesq_band(rate) == "narrowband" else mos
    llr, wss, segsnr = parts["llr_uncapped"], parts["wss"], parts["segsnr"]
    ratings = {
        "csig": 3.093 - 1.029 * llr + 0.603 * pesq - 0.009 * wss,
        "cbak": 1.634 + 0.478 * pesq - 0.007 * wss + 0.063 * segsnr,
        "covl": 1.594 + 0.805 * pesq - 0.512 * llr - 0.007 * wss,
    }
    return {key: min(max(rating, 1.0), 5.0) for key, rating in ratings.items()}


def _mean_mos(clean: Signal, processed: Signal, rate: int, band: Band) -> float:
    package = import_extra("pesq", "pesq")
    mode = "nb" if band == "narrowband" else "wb"
    scores, weights = [], []
    for x, y, weight in pesq_segments(clean, processed, rate):
        if is_silent(x):
            continue
        try:
            # PESQ sets each signal's level itself: silence would give NaN, and a whisper underflow.
            if is_silent(y):
                scores.append(_mos(_LOWEST_RAW, band))
            else:
                scores.append(package.pesq(pesq_rate(rate), x / peak(x), y / peak(y), mode))
        except (package.NoUtterancesError, package.BufferTooShortError):
            continue
        weights.append(weight)
    if not scores:
        raise AudioError(
            "PESQ finds no utterance in the reference; give more speech, or choose other measures"
        )
    return float(np.average(scores, weights=weights))


def _mos(raw: float, band: Band) -> float:
    offset, slope = _OFFSET_AND_SLOPE[band]
    return 0.999 + 4 / (1 + math.exp(offset - slope * raw))


def _raw(narrowband_mos: float) -> float:
    offset, slope = _OFFSET_AND_SLOPE["narrowband"]
    return (offset - math.log(4 / (narrowband_mos - 0.999) - 1)) / slope
