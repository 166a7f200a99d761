"""From the survey of a recording to what the page shows of it."""

from dataclasses import dataclass

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.report import charts, media
from unhiss.report.survey import Findings, Passage, Survey

_LAYOUTS = {1: " mono", 2: " stereo"}
_PEAK = 0.89  # leaves room for the codec's overshoot


@dataclass(frozen=True)
class Figure:
    """A headline number in decibels."""

    name: str
    value: str
    meaning: str


def present(name: str, survey: Survey) -> dict[str, object]:
    """All that the page shows of one recording."""
    findings, talkers = survey.finish(), survey.talkers
    passages, trend = findings.passages, findings.trend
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
            "chart": charts.snr_chart(trend, passage.start, seconds),
            "sounds": [media.encoded_sound(track, rate) for track in tracks],
            "pictures": [media.picture(media.spectrogram(track, rate), top_db) for track in tracks],
        }

    return {
        "name": name,
        "seconds": survey.seconds,
        "format": f"{survey.rate / 1000:g} kHz{'' if talkers else layout}",
        "is_separated": bool(talkers),
        "tracks": ["Original", *results, "Removed"],
        "figures": _figures(findings, results),
        "frequencies": charts.frequency_ticks(rate),
        "overview": None if survey.is_whole else charts.snr_chart(trend, 0, survey.seconds),
        "passages": [shown(passage) for passage in passages],
    }


def _tracks(passage: Passage) -> Floats:
    """The original, the results, and what they leave of it; without any DC offset."""
    sounds = passage.sounds - passage.sounds.mean(axis=1, keepdims=True, dtype=np.float64)
    return np.array([*sounds, sounds[0] - sounds[1:].sum(axis=0)], np.float32)


def _figures(findings: Findings, results: list[str]) -> list[Figure]:
    trend, snr = findings.trend, findings.snr
    power = findings.power[:, findings.power[0] > 0]  # digital silence is no pause
    if trend is None or not power.size:
        return []
    if snr is None:
        snr_db = charts.ratio_db(trend.wanted.sum(axis=1), trend.unwanted.sum(axis=1))
        return [
            Figure(name, _signed(decibels, "-"), "SNR in the original, against all else")
            for name, decibels in zip(results, snr_db, strict=True)
        ]
    change_db = charts.ratio_db(power[1], power[0])[np.argsort(power[1])]
    tenth = len(change_db) // 10 + 1
    pauses, speech = np.median(change_db[:tenth]), np.median(change_db[-tenth:])
    interval = f"estimated, likely {_signed(snr.low, '-')} to {_signed(snr.high, '-')}"
    return [
        Figure("Original SNR", _signed(snr.db, "-"), interval),
        Figure("Background", _signed(pauses, "+"), "change in the quietest moments"),
        Figure("Speech", _signed(speech, "+"), "change in the loudest moments"),
    ]


def _signed(decibels: float, sign: str) -> str:
    if abs(decibels) > 60:
        return "over 60" if decibels > 0 else "under −60"
    return f"{decibels:{sign}z.1f}".replace("-", "−").replace("+0.0", "0.0")
