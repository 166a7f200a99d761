"""Mean opinion scores, with intervals that treat both listeners and clips as samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from unhiss.errors import FileError
from unhiss.listening.records import SCALE, Key, Ratings, is_key
from unhiss.paths import PathLike

_CONFIDENCE = 0.95
_ROUNDING_VARIANCE = 1 / 12  # of an opinion that is given as a whole number


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95 % interval. With too few ratings, that is the whole possible range."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Opinion:
    """`change` is the score less the original's, paired by listener and clip."""

    system: str
    mos: Estimate
    change: Estimate | None


@dataclass(frozen=True)
class Results:
    """One opinion a system, the original first; each rests on `ratings` ratings."""

    opinions: tuple[Opinion, ...]
    listeners: int
    clips: int
    ratings: int
    notes: tuple[str, ...]


def mean_opinion_scores(key: PathLike, ratings: Iterable[PathLike]) -> Results:
    """Score the systems in a test's `key` from listeners' `ratings` files, or folders of them.

    A listener counts once, with their latest file, and only for clips that they rated in full.
    """
    test = Key.read(Path(key))
    named = [Path(path) for path in ratings]
    files = [file for path in named for file in _files_at(path)]
    # A folder or a pattern may take in keys too. One that is named alone is a mistake to tell.
    files = [file for file in files if not is_key(file)] or [*filter(Path.is_file, named)]
    saved = sorted((Ratings.read(file, test) for file in files), key=lambda saved: saved.revision)
    latest = {each.listener: each.scores for each in saved}
    scores = np.array(
        [
            [[by_code.get(code, np.nan) for code in codes] for codes in test.clips.values()]
            for by_code in latest.values()
        ],
        float,
    ).reshape(len(latest), len(test.clips), len(test.systems))
    rated = ~np.isnan(scores).any(axis=2)
    if not rated.any():
        raise FileError(f"{key}: no ratings file has a fully rated clip of this test")
    scores[~rated] = np.nan

    span = max(SCALE) - min(SCALE)
    opinions = tuple(
        Opinion(
            system,
            estimate(scores[..., index], min(SCALE), max(SCALE)),
            estimate(scores[..., index] - scores[..., 0], -span, span) if index else None,
        )
        for index, system in enumerate(test.systems)
    )
    listeners, clips = int(rated.any(axis=1).sum()), int(rated.any(axis=0).sum())
    notes = []
    if repeats := len(files) - len(latest):
        notes.append(f"Left out {repeats} file(s), as the same listener saved again.")
    if unfinished := (~rated.all(axis=1)).sum():
        notes.append(f"{unfinished} listener(s) did not finish; their finished clips count.")
    if listeners == 1 or clips == 1:
        alone = "listener" if listeners == 1 else "clip"
        notes.append(f"The intervals hold for this one {alone} only.")
    return Results(opinions, listeners, clips, int(rated.sum()), tuple(notes))


def _files_at(path: Path) -> list[Path]:
    return sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]


def estimate(scores: NDArray[np.float64], lowest: float, highest: float) -> Estimate:
    """The mean of `(listeners, clips)` scores, with NaN for those not given.

    Listeners differ and so do clips, so ratings are not independent. The variance of the mean is
    that of a two-way random-effects model: (MS_listeners + MS_clips − MS_residual) / ratings.
    """
    given = ~np.isnan(scores)
    scores = scores[given.any(axis=1)][:, given.any(axis=0)]
    count, mean = int(given.sum()), float(np.nanmean(scores))
    deviations = scores - mean
    sizes = [size for size in scores.shape if size > 1]
    if not sizes:
        return Estimate(mean, lowest, highest)
    variances = [
        size / (size - 1) * np.sum(np.nansum(deviations, axis=1 - axis) ** 2) / count**2
        for axis, size in enumerate(scores.shape)
        if size > 1
    ]
    residuals = deviations - np.nanmean(deviations, axis=0)
    residuals -= np.nanmean(residuals, axis=1, keepdims=True)
    residual_freedom = max(count - sum(scores.shape) + 1, 1)
    counted_twice = np.nansum(residuals**2) / residual_freedom / count
    variance = max(sum(variances) - counted_twice, *variances)
    # Satterthwaite's degrees of freedom, between those of the smaller sample and of both.
    spread = sum(part**2 / (size - 1) for part, size in zip(variances, sizes, strict=True))
    freedom = max(variance**2 / spread if spread else 0, min(sizes) - 1)
    variance = max(variance, _ROUNDING_VARIANCE / count)  # ratings that agree are not exact
    margin = float(stdtrit(freedom, (1 + _CONFIDENCE) / 2) * np.sqrt(variance))
    return Estimate(mean, max(mean - margin, lowest), min(mean + margin, highest))
