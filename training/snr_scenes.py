"""Mixtures of known SNR, to calibrate the estimator on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training.corpus import WIDE_RATE, Corpus
from training.scenes import SceneMaker
from training.studio import steadiness
from unhiss import mix
from unhiss.audio import MEDIA_EXTENSIONS, resample
from unhiss.dsp.samples import Audio, Doubles, Floats
from unhiss.snr.material import read_start

NARROW_RATE = 8_000
_SECONDS = (1, 2, 2.5, 2.5, 3, 3, 4, 4, 5, 6, 8, 10)
_PLAIN_SHARE = 0.5
_TELEPHONE_HZ = (300, 3400)
_MOST_TALKERS, _SECONDS_A_TALKER = 120, 20
_SLOW_SAMPLES = WIDE_RATE // 40
_FADE = np.linspace(0, 1, WIDE_RATE // 50, dtype=np.float32)


class Scene(NamedTuple):
    clean: Floats
    noisy: Floats
    rate: int


def scenes(corpus: Corpus, speech: Path, seed: int) -> Iterator[Scene]:
    """Without end: half are the network's varied scenes, and half plain sums of two recordings.

    The plain ones read the corpus's talkers from their files in `speech`, as the corpus holds
    tidied copies.
    """
    rng = np.random.default_rng(seed)
    maker, plain = SceneMaker(corpus, rng), _PlainMixer(corpus, _untidied(corpus, speech, rng), rng)
    while True:
        if rng.random() > _PLAIN_SHARE:
            # Much of what users measure is clean, and only tidied talkers have a known SNR there.
            fixed = {"kind": "talk", "snr_db": rng.uniform(22, 55)} if rng.random() < 0.3 else {}
            varied = maker.scene(chunks=rng.choice([1, 1, 2, 2, 3, 4]), keeps_room=True, **fixed)
            yield Scene(varied.clean, varied.noisy, varied.rate)
        elif scene := plain.scene(rng.choice(_SECONDS)):
            yield scene


class _PlainMixer:
    def __init__(self, corpus: Corpus, talkers: list[Floats], rng: np.random.Generator) -> None:
        self._rng, self._talkers = rng, talkers
        self._noises = [recording.samples[WIDE_RATE] for recording in corpus["noise"]]
        self._any_noise = np.array([recording.seconds**0.4 for recording in corpus["noise"]])
        self._steady_noise = self._any_noise * [steadiness(one) for one in corpus["noise"]]

    def scene(self, seconds: float) -> Scene | None:
        """None if a stretch turns out to be silent."""
        rng, length = self._rng, round(seconds * WIDE_RATE)
        clean, noise = self._voice(length), self._noise(length)
        if rng.random() < 0.5:  # a pause before and after, as in a recorded sentence
            for end in (clean, clean[::-1]):
                pause = int(rng.uniform(0.03, 0.25) * length)
                end[:pause] = 0
                end[pause : pause + len(_FADE)] *= _FADE
        if rng.random() < 0.12:  # wind or a ventilation duct, mostly too low to hear
            hertz = np.fft.rfftfreq(length, 1 / WIDE_RATE)
            slope = 1 / (1 + (hertz / rng.uniform(3, 30)) ** 2)
            rumble = np.fft.irfft(rng.standard_normal(2 * len(hertz)).view(complex) * slope, length)
            noise = (
                mix(noise, rumble - rumble.mean(), rng.uniform(-12, 6)) if noise.any() else noise
            )
        rate = NARROW_RATE if rng.random() < 0.25 else WIDE_RATE
        if rate == NARROW_RATE:
            is_telephone = rng.random() < 0.6
            clean, noise = (_narrowed(part, is_telephone) for part in (clean, noise))
        if min(clean.std(), noise.std()) < 1e-3:
            return None
        return Scene(clean, mix(clean, noise, rng.uniform(-5, 30)), rate)

    def _voice(self, length: int) -> Floats:
        return self._stretch(self._talkers, np.array([*map(len, self._talkers)]) ** 0.5, length)

    def _noise(self, length: int) -> Floats:
        kind = self._rng.choice(["white", "babble", "steady", "any"], p=[0.12, 0.18, 0.5, 0.2])
        if kind == "white":
            return self._rng.standard_normal(length, np.float32)
        if kind == "babble":
            return np.sum([self._voice(length) for _ in range(self._rng.integers(5, 16))], axis=0)
        weights = self._steady_noise if kind == "steady" else self._any_noise
        return self._stretch(self._noises, weights, length)

    def _stretch(self, sources: Sequence[Audio], weights: Doubles, length: int) -> Floats:
        source = sources[self._rng.choice(len(sources), p=weights / weights.sum())]
        head = source[self._rng.integers(len(source)) :][:length]
        part = np.append(head, np.resize(source[:length], length - len(head))).astype(np.float32)
        return part * np.float32(1 / (np.sqrt(part @ part / length) + 1e-9))


def _narrowed(audio: Floats, is_telephone: bool) -> Floats:
    audio = resample(audio, WIDE_RATE, NARROW_RATE)
    if not is_telephone:
        return audio
    hertz, (low, high) = np.fft.rfftfreq(len(audio), 1 / NARROW_RATE), _TELEPHONE_HZ
    response = np.interp(hertz, [low / 2, low, high, NARROW_RATE / 2], [0, 0.5, 1, 0])
    return np.fft.irfft(np.fft.rfft(audio) * response, len(audio)).astype(np.float32)


def _untidied(corpus: Corpus, folder: Path, rng: np.random.Generator) -> list[Floats]:
    """The start of some of the talkers' files, drawn evenly from their subfolders."""
    names = {recording.name for recording in corpus["speech"]}
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in MEDIA_EXTENSIONS]
    paths = [path for path in paths if f"{path.parent.name}/{path.stem}" in names]
    sizes = Counter(path.parent for path in paths)
    paths.sort(key=lambda path: rng.random() * sizes[path.parent] ** 0.5)
    talkers = (read_start(path, _SECONDS_A_TALKER, WIDE_RATE) for path in paths[:_MOST_TALKERS])
    return [talker for talker in talkers if not _rumbles(talker)]


def _rumbles(talker: Floats) -> bool:
    """A recording's own faint noise may pass for speech, as in published test sets; not this."""
    slow = talker[: len(talker) // _SLOW_SAMPLES * _SLOW_SAMPLES].reshape(-1, _SLOW_SAMPLES)
    return bool(slow.mean(axis=1).var() > 0.01 * talker.var())
