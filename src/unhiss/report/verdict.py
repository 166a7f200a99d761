"""What a report says first, in plain words: how noisy it was, what was done, what to listen to."""

from dataclasses import dataclass

import numpy as np

from unhiss.production.times import clock, span
from unhiss.report.charts import ratio_db
from unhiss.report.choosing import PASSAGE_SECONDS
from unhiss.report.survey import Powers, Surveyed, Trend

_GRADES = ((22, "almost clean"), (14, "a little noisy"), (4, "noisy"), (-np.inf, "very noisy"))
_WINDOW_SECONDS = 3
_UNEVEN_DB = 10
_MOST_POINTERS = 6


@dataclass(frozen=True)
class Pointer:
    """`at` is the second to play from, or None if the page does not hold that sound."""

    time: str
    at: float | None
    why: str
    is_warning: bool = False


@dataclass(frozen=True)
class Verdict:
    headline: str
    noise: str
    done: list[str]
    listen: list[Pointer]


def verdict_on(surveyed: Surveyed, pauses_db: float, steps: list[str]) -> Verdict | None:
    """`pauses_db` is the change in the background, and `steps` are sentences on other work."""
    audited, trend = surveyed.audited, surveyed.trend
    if not audited or audited.snr_before_db is None or not trend:
        return None
    starts, speech, noise = _windows(trend)
    worst = int(noise.argmax())
    usual_db, worst_db = ratio_db(speech.mean(), np.array([np.median(noise), noise[worst]]))
    if usual_db - worst_db > _UNEVEN_DB and _grade(usual_db) != _grade(worst_db):
        headline = f"It was {_grade(usual_db)} for the most part, and {_grade(worst_db)} in places."
        how = f"mostly {_margin(usual_db)} the noise, but at the worst {_margin(worst_db)} it"
    else:
        headline = f"It was {_grade(audited.snr_before_db)}."
        how = f"{_margin(audited.snr_before_db)} the noise"
    depth = "over 60" if pauses_db < -60 else f"{-pauses_db:.0f}"
    lowered = f"lowered by {depth} dB" if pauses_db < -1 else "hardly lowered"
    longest = sorted(audited.lost, key=lambda stretch: stretch[0] - stretch[1])[:_MOST_POINTERS]
    why = "Speech may have been lost with the loud noise here."
    listen = [Pointer(span(*each), _held(surveyed, *each), why, True) for each in sorted(longest)]
    if others := len(audited.lost) - len(longest):
        listen.append(Pointer(f"{others} more", None, "Shorter ones, marked on the chart.", True))
    start = float(starts[worst])
    if not any(begins - _WINDOW_SECONDS < start < ends for begins, ends in audited.lost):
        if (at := _held(surveyed, start, start + _WINDOW_SECONDS)) is None:
            at = max(surveyed.passages, key=lambda passage: passage.removed).start
        why = "The most was removed here. Check that the voice sounds whole."
        listen.append(Pointer(clock(at), at, why))
    if audited.lost:
        headline += " Some speech may have been lost."
    noise_words = f"The speech was {how}."
    return Verdict(headline, noise_words, [f"The background was {lowered}.", *steps], listen)


def _windows(trend: Trend) -> tuple[Powers, Powers, Powers]:
    """When each few seconds of sound start, and their mean powers of speech and noise."""
    is_heard = trend.wanted[0] + trend.unwanted[0] > 0  # not silent, nor kept
    times, powers = trend.times[is_heard], (trend.wanted[0, is_heard], trend.unwanted[0, is_heard])
    _, first, counts = np.unique(times // _WINDOW_SECONDS, return_index=True, return_counts=True)
    counts = np.maximum(counts, counts.max() / 2)  # a scrap is not the noisiest
    speech, noise = (np.add.reduceat(power, first) / counts for power in powers)
    return np.floor(times[first]), speech, noise


def _held(surveyed: Surveyed, start: float, stop: float) -> float | None:
    """The first second of this stretch that one of the passages holds."""
    for passage in surveyed.passages:
        if surveyed.is_whole or start - PASSAGE_SECONDS < passage.start < stop:
            return max(start, passage.start)
    return None


def _grade(snr_db: float) -> str:
    return next(words for least, words in _GRADES if snr_db >= least)


def _margin(snr_db: float) -> str:
    if not -10 < snr_db < 40:  # beyond these, the figure says more of the denoiser
        return "far louder than" if snr_db > 0 else "far quieter than"
    if abs(snr_db) < 1:
        return "about as loud as"
    return f"about {abs(snr_db):.0f} dB {'louder' if snr_db > 0 else 'quieter'} than"
