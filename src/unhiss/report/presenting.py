"""From the survey of a recording to what the page shows of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.production.times import spans
from unhiss.report import charts, media
from unhiss.report.choosing import Passage
from unhiss.report.survey import Survey, Surveyed
from unhiss.report.verdict import verdict_on

_LAYOUTS = {1: " mono", 2: " stereo"}
_PEAK = 0.7  # leaves room for the overshoot of resampling and of the codec


@dataclass(frozen=True)
class Figure:
    """A headline number in decibels."""

    name: str
    value: str
    meaning: str


def present(name: str, survey: Survey, steps: Sequence[str] = ()) -> dict[str, object]:
    """All that the page shows of one recording. `steps` are sentences on what else was done."""
    surveyed, talkers = survey.finish(), survey.talkers
    passages, trend = surveyed.passages, surveyed.trend
    results = [f"Talker {number + 1}" for number in range(talkers)] or ["Cleaned"]
    rate, layout = survey.passage_rate, _LAYOUTS.get(survey.channels, ", mixed down")
    # One gain and one colour scale for everything, so that what sounds or looks quieter is.
    peak = max((float(np.abs(_tracks(passage)).max()) for passage in passages), default=0)
    gain = _PEAK / (peak or 1)
    originals = [media.spectrogram(gain * _tracks(passage)[0], rate) for passage in passages]
    top_db = float(np.quantile(originals, 0.999)) if peak else 0.0

    def shown(passage: Passage) -> dict[str, object]:
        tracks, seconds = gain * _tracks(passage), passage.sounds.shape[1] / rate
        return {
            "start": passage.start,
            "seconds": seconds,
            "reason": passage.reason,
            "chart": charts.snr_chart(trend, passage.start, seconds),
            "sounds": [media.encoded_sound(track, rate) for track in tracks],
            "pictures": [media.picture(media.spectrogram(track, rate), top_db) for track in tracks],
        }

    kept = tuple((a, min(b, survey.seconds)) for a, b in survey.keep if a < survey.seconds)
    steps = [*[f"Nothing was taken out of {spans(kept)}."] * bool(kept), *steps]
    return {
        "verdict": None if talkers else verdict_on(surveyed, _changes(surveyed)[0], steps),
        "marks": {"lost": surveyed.audited.lost if surveyed.audited else (), "kept": kept},
        "name": name,
        "seconds": survey.seconds,
        "format": f"{survey.rate / 1000:g} kHz{'' if talkers else layout}",
        "is_separated": bool(talkers),
        "turns": None,
        "tracks": ["Original", *results, "Removed"],
        "figures": _figures(surveyed, results),
        "frequencies": charts.frequency_ticks(rate),
        "overview": None if survey.is_whole else charts.snr_chart(trend, 0, survey.seconds),
        "passages": [shown(passage) for passage in passages],
    }


def _tracks(passage: Passage) -> Floats:
    """The original, the results, and what they leave of it; without any DC offset."""
    sounds = passage.sounds - passage.sounds.mean(axis=1, keepdims=True, dtype=np.float64)
    return np.array([*sounds, sounds[0] - sounds[1:].sum(axis=0)], np.float32)


def _figures(surveyed: Surveyed, results: list[str]) -> list[Figure]:
    trend, audited = surveyed.trend, surveyed.audited
    if trend is None or not surveyed.power.size or not surveyed.power[0].any():
        return []
    if audited is None or audited.snr_before_db is None:
        snr_db = charts.ratio_db(trend.wanted.sum(axis=1), trend.unwanted.sum(axis=1))
        return [
            Figure(name, _signed(decibels, "-"), "SNR in the original, against all else")
            for name, decibels in zip(results, snr_db, strict=True)
        ]
    pauses, speech = _changes(surveyed)
    return [
        Figure(
            "Original SNR", _signed(audited.snr_before_db, "-"), "estimated from what was removed"
        ),
        Figure("Background", _signed(pauses, "+"), "change in the quietest moments"),
        Figure("Speech", _signed(speech, "+"), "change in the loudest moments"),
    ]


def _changes(surveyed: Surveyed) -> tuple[float, float]:
    """In decibels, where the result is quietest and where it is loudest."""
    power = surveyed.power[:, surveyed.power[0] > 0]  # digital silence is no pause
    if not power.size:
        return 0, 0
    is_changed = power[0] != power[1]  # nor is a stretch that was kept
    power = power[:, is_changed] if is_changed.any() else power
    change_db = charts.ratio_db(power[1], power[0])[np.argsort(power[1])]
    tenth = len(change_db) // 10 + 1
    return float(np.median(change_db[:tenth])), float(np.median(change_db[-tenth:]))


def _signed(decibels: float, sign: str) -> str:
    if abs(decibels) > 60:
        return "over 60" if decibels > 0 else "under −60"
    return f"{decibels:{sign}z.1f}".replace("-", "−").replace("+0.0", "0.0")
