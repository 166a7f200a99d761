"""Training the paper's classifiers on any speech and noise."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unhiss.audio import resample
from unhiss.dsp.samples import Doubles, Floats, as_samples
from unhiss.errors import AudioError, SettingError
from unhiss.snr.classifier import MODELS, MOST_MODELS, MOST_SIZE, Decision, Kind, SnrClassifier
from unhiss.snr.codebook import Codebook
from unhiss.snr.combination import Combination
from unhiss.snr.features import RATE, LpFeatures, frame_power
from unhiss.snr.margins import Margins
from unhiss.snr.mixture import Mixture
from unhiss.snr.silence import without_silence
from unhiss.stages.settings import Range, Settings

CLIP_SECONDS = 3.5
_LEAST_CLIP_SECONDS = 1.0
_LEAST_CLIPS = 4
_MOST_HELD_OUT = 300
_TRIALS = 1200  # of held-out clips, for the interval
_LEAST_FRAMES_A_PART = 10


@dataclass(frozen=True)
class Recipe(Settings):
    """What to train: a model of `size` codewords or Gaussians at each whole decibel.

    Each is fitted to at most `frames` frames, drawn at random. The last share of the clips,
    `held_out`, measures the interval instead.
    """

    kind: Kind = "gmm"
    features: LpFeatures = LpFeatures()
    size: Annotated[int, Range(1, MOST_SIZE)] = 32
    lowest_db: Annotated[int, Range(-40, 80)] = -1
    highest_db: Annotated[int, Range(-40, 80)] = 32
    decision: Decision = "soft"
    frames: Annotated[int, Range(100, 1_000_000)] = 40_000
    held_out: Annotated[float, Range(1e-6, 0.5)] = 0.15
    seed: Annotated[int, Range(0, 2**32)] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.highest_db - self.lowest_db < MOST_MODELS:
            raise SettingError("the highest SNR must be above the lowest")


class _Mixable(NamedTuple):
    """The autocorrelations of speech and noise of equal energy, which give those of any mix."""

    speech: Doubles
    cross: Doubles
    noise: Doubles

    def at(self, snr_db: float) -> Doubles:
        gain = 10 ** (-snr_db / 20)
        return self.speech + gain * self.cross + gain**2 * self.noise


def train_classifier(
    speech: Iterable[ArrayLike],
    rate: int,
    *,
    noise: Iterable[ArrayLike] | None = None,
    recipe: Recipe | None = None,
    credits: str = "",
) -> SnrClassifier:
    """A classifier for clean `speech` in `noise`, which is white if not given.

    Both are lists of recordings at `rate` hertz. Speech is cut into clips of about 3.5 s, each
    of which is mixed to each SNR. `credits` is stored with the models.
    """
    recipe = recipe or Recipe()
    rng = np.random.default_rng(recipe.seed)
    clips = [clip for audio in _narrowband(speech, rate, "speech") for clip in cut_clips(audio)]
    noises = None if noise is None else list(_narrowband(noise, rate, "noise"))
    if noises == []:
        raise AudioError(f"no noise recording has {_LEAST_CLIP_SECONDS:g} s that is not silent")
    held_out = min(math.ceil(recipe.held_out * len(clips)), _MOST_HELD_OUT)
    fitted = clips[: len(clips) - held_out]
    available = sum(len(clip) for clip in fitted) * 100 // RATE
    if len(clips) < _LEAST_CLIPS or available < _LEAST_FRAMES_A_PART * recipe.size:
        seconds = sum(len(clip) for clip in clips) / RATE
        raise AudioError(
            f"{seconds:.1f} s of speech is too little for models of size {recipe.size}; give"
            " several minutes, in recordings of a second or more"
        )

    def mixable(clip: Floats, share: float = 1.0) -> _Mixable:
        added = _noise_for(clip, noises, rng)
        spectra = [frame_power(part[None], RATE) for part in (clip, clip + added, added)]
        chosen = rng.random(len(spectra[0][0])) < share
        alone, both, other = (recipe.features.correlation(p[chosen], hz) for p, hz in spectra)
        return _Mixable(alone, both - alone - other, other)

    parts = [mixable(clip, recipe.frames / available) for clip in fitted]
    classifier = _fit_models(_Mixable(*map(np.hstack, zip(*parts, strict=True))), recipe)
    trials = [mixable(clip) for clip in clips[-held_out:]]
    truths = rng.uniform(recipe.lowest_db, recipe.highest_db, min(_TRIALS, 40 * held_out))
    mixes = (trials[n % held_out].at(truth) for n, truth in enumerate(truths))
    scores = (classifier.models.score(recipe.features.from_correlation(mix)) for mix in mixes)
    margins = Margins.fit([classifier.decide(score) for score in scores], truths)
    return replace(classifier, margins=margins, credits=credits)


def cut_clips(audio: Floats, rate: int = RATE) -> list[Floats]:
    """Equal parts, as near to `CLIP_SECONDS` long as they can be."""
    return np.array_split(audio, max(round(len(audio) / rate / CLIP_SECONDS), 1))


def _fit_models(frames: _Mixable, recipe: Recipe) -> SnrClassifier:
    snrs_db = np.arange(recipe.lowest_db, recipe.highest_db + 1, dtype=float)
    stacks = tuple(_fit_stack(frames, snrs_db, part, recipe) for part in recipe.features.parts)
    models = Combination(stacks) if len(stacks) > 1 else stacks[0]
    unknown = Margins(*np.zeros((3, 1)))
    return SnrClassifier(recipe.features, snrs_db, models, unknown, "", recipe.decision)


def _fit_stack(
    frames: _Mixable, snrs_db: Doubles, part: LpFeatures, recipe: Recipe
) -> Codebook | Mixture:
    """From the cleanest down, each starting from its neighbour.

    That is quicker than starting afresh, and neighbours then differ by their SNR alone rather
    than by the local optimum that each happened to find.
    """
    features = (part.from_correlation(frames.at(snr_db)) for snr_db in snrs_db[::-1])
    models = [MODELS[recipe.kind].fit(next(features), recipe.size)]
    for noisier in features:
        models.append(models[-1].refit(noisier))
    return MODELS[recipe.kind](*map(np.stack, zip(*models[::-1], strict=True)))


def _narrowband(recordings: Iterable[ArrayLike], rate: int, what: str) -> Iterator[Floats]:
    """Mono at 8 kHz and a common level, with no digital silence and no DC."""
    if isinstance(recordings, str) or (isinstance(recordings, np.ndarray) and recordings.ndim < 2):
        raise AudioError(f"the {what} must be a list of recordings, each an array of samples")
    for recording in recordings:
        mono = without_silence(as_samples(recording)[0].mean(axis=1)[None], rate)[0]
        if len(mono) >= _LEAST_CLIP_SECONDS * rate:
            mono = (mono - mono.mean()) / np.ptp(mono)
            yield mono if rate == RATE else resample(mono, rate, RATE)


def _noise_for(clip: Floats, noises: Sequence[Floats] | None, rng: np.random.Generator) -> Floats:
    """A random stretch of noise with the clip's length and energy."""
    if noises is None:
        noise = rng.standard_normal(len(clip), np.float32)
    else:
        source = noises[int(rng.integers(len(noises)))]
        noise = source.take(rng.integers(len(source)) + np.arange(len(clip)), mode="wrap")
    return noise * np.sqrt((clip @ clip) / (noise @ noise + 1e-20))
