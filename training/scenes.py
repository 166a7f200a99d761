"""Random scenes: someone speaking, somewhere, heard through something."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from training.corpus import FULL_RATE, WIDE_RATE, Corpus, Recording
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, Stft, fast_length
from unhiss.stages import Frames

NARROW_RATE = 8_000
_RATES = {NARROW_RATE: 0.12, WIDE_RATE: 0.76, FULL_RATE: 0.12}
_RESPONSES = 64


@dataclass(frozen=True)
class Scene:
    """`clean` is the talker as the microphone hears them, room and all."""

    clean: Floats
    noisy: Floats
    rate: int


class SceneMaker:
    """Mixes scenes of `seconds` from a corpus. The same seed gives the same scenes."""

    def __init__(self, corpus: Corpus, seconds: float, seed: int | list[int]) -> None:
        self._corpus, self._seconds = corpus, seconds
        self._rng = np.random.default_rng(seed)
        self._rate = WIDE_RATE

    def scene(self, rate: int | None = None, snr_db: float | None = None) -> Scene:
        """A scene at a random rate and SNR, unless they are given."""
        rng = self._rng
        self._rate = rate or self._one_of(_RATES)
        channel = self._channel()
        speech = self._speech()
        if self._chance(0.2):  # close to a directional microphone, the bass swells
            speech *= 1 + np.float32(rng.uniform(1, 4)) / (1 + (self._frequency / 150) ** 2)
        if self._chance(0.2) and self._corpus.rooms:
            speech *= self._room()
        if self._rate == FULL_RATE and self._chance(0.25):  # wide-band speech in full-band noise
            speech *= self._band_pass(0, rng.uniform(7000, 12000))
        clean = _unit(
            self._waveform(speech * self._colour(0.5 if self._chance(0.75) else 0) * channel)
        )
        noise = _unit(self._waveform(self._noise() * channel)) * self._changes()
        if snr_db is None:
            kind = self._one_of({"noisy": 0.75, "faint": 0.16, "clean": 0.06, "no speech": 0.03})
            snr_db = {"faint": rng.uniform(17, 38), "clean": 90.0}.get(kind, rng.uniform(-3, 20))
            clean *= kind != "no speech"
        noise *= np.float32(10 ** (-snr_db / 20))
        if snr_db > 33 and self._chance(0.5):  # even a studio has some, which does no harm
            clean += self._infrasound(-32, -14)
        elif self._chance(0.4):
            noise += self._infrasound(-10 if snr_db > 33 else -25, 3)
        noisy = clean + noise
        return self._damaged(Scene(clean, noisy, self._rate))

    # Sources are spectra of the whole scene: there, a change of speed is a change of length, and
    # rooms and microphones are products.

    def _speech(self) -> Spectra:
        rng, talker = self._rng, self._pick("speech")
        speed = np.exp(rng.uniform(-0.36, 0.22)) if self._chance(0.65) else 1
        track, rate = self._track(talker, speed)
        at = 0 if self._chance(0.4) else int(rate * rng.uniform(0.05, 1.2))
        while at < len(track):
            length = min(int(rate * rng.uniform(1.5, 9)), len(track) - at)
            phrase = self._excerpt(talker, rate, length)
            fade = np.minimum(np.arange(length, dtype=np.float32) / np.float32(0.02 * rate), 1)
            phrase *= fade[::-1] * (fade if at else 1) * np.float32(10 ** rng.normal(0, 0.12))
            track[at : at + length] = phrase
            at += length + int(rate * rng.exponential(0.7))
            if self._chance(0.15):
                other = self._pick("speech")
                talker = other if rate in other.samples else talker
        return self._spectrum(track)

    def _noise(self) -> Spectra:
        rng = self._rng
        beds = {self._ambience: 0.42, self._events: 0.2, self._texture: 0.1, self._babble: 0.14}
        layers = [(self._one_of(beds | {self._hiss: 0.11, self._hum: 0.03}), 0.0)]
        extras = {self._events: 0.3, self._ambience: 0.2, self._hiss: 0.2, self._babble: 0.12}
        while self._chance(0.45) and len(layers) < 3:
            make = self._one_of(extras | {self._rumble: 0.2, self._hum: 0.05})
            layers.append(
                (make, rng.uniform(-5, 15) if make == self._rumble else rng.uniform(-20, 3))
            )
        noise = np.zeros(self._bins, np.complex64)
        for make, level_db in layers:
            noise += _unit(make() * self._colour(rng.uniform(0.2, 1.5))) * np.float32(
                10 ** (level_db / 20)
            )
        return noise

    def _ambience(self) -> Spectra:
        return self._recorded("steady noise", 1)

    def _events(self) -> Spectra:
        events = self._recorded("noise", 1)
        return events * self._room() if self._chance(0.25) and self._corpus.rooms else events

    def _texture(self) -> Spectra:
        return self._recorded("noise", int(self._rng.integers(2, 6)))

    def _babble(self) -> Spectra:
        voices = self._recorded("speech", int(self._rng.integers(4, 14)), spread=0.15)
        return (
            voices * self._room(far=True) if self._chance(0.65) and self._corpus.rooms else voices
        )

    def _hiss(self) -> Spectra:
        slope = self._one_of({0.0: 0.35, 0.5: 0.3, 0.75: 0.15, 1.0: 0.2})
        return self._white() * (1 + self._frequency / np.float32(40)) ** np.float32(-slope)

    def _rumble(self) -> Spectra:
        corner = np.float32(self._rng.uniform(25, 200))
        return self._white() / (1 + (self._frequency / corner) ** int(self._rng.integers(2, 4)))

    def _infrasound(self, low_db: float, high_db: float) -> Floats:
        corner, level = np.float32(self._rng.uniform((5, low_db), (35, high_db)))
        spectrum = self._white() / (1 + (self._frequency / corner) ** 4)
        return _unit(self._waveform(spectrum)) * 10 ** (level / 20)

    def _hum(self) -> Spectra:
        rng = self._rng
        pitch = self._one_of({50.0: 0.35, 60.0: 0.35, float(np.exp(rng.uniform(3.5, 8))): 0.3})
        harmonics = np.arange(1, rng.integers(2, 60))
        bins = (harmonics * pitch * self._seconds).astype(int)
        levels = rng.lognormal(0, 1, len(bins)) / harmonics ** rng.uniform(0, 1.5)
        hum = np.zeros(self._bins, np.complex64)
        audible = bins < self._bins
        hum[bins[audible]] = (levels * np.exp(2j * np.pi * rng.random(len(bins))))[audible]
        return hum

    def _recorded(self, kind: str, layers: int, spread: float = 0.45) -> Spectra:
        rng, sources = self._rng, [self._pick(kind) for _ in range(layers)]
        speed = np.exp(rng.uniform(-spread, spread)) if self._chance(0.7) else 1
        track, rate = self._track(min(sources, key=lambda source: len(source.samples)), speed)
        for source in sources:
            track += self._excerpt(source, rate, len(track)) * np.float32(rng.uniform(0.5, 1))
        return self._spectrum(track[::-1] if kind != "speech" and self._chance(0.15) else track)

    def _changes(self) -> Floats:
        """A level for each sample: steady, drifting, or with a jump."""
        rng, count = self._rng, round(self._seconds * self._rate)
        if self._chance(0.75):
            return np.ones(1, np.float32)
        if self._chance(0.4):
            jump = np.float32(10 ** rng.uniform(-1, 1))
            return _unit(np.where(np.arange(count) < rng.integers(count), jump, np.float32(1)))
        knots = 10 ** rng.normal(0, 0.2, rng.integers(3, 30))
        levels = np.interp(np.linspace(0, len(knots) - 1, count), range(len(knots)), knots)
        return _unit(levels.astype(np.float32))

    def _channel(self) -> Floats:
        """The band limits that speech and noise share."""
        rng = self._rng
        if self._chance({NARROW_RATE: 0.55, WIDE_RATE: 0.05}.get(self._rate, 0.02)):  # a telephone
            presence = (1 + self._frequency / np.float32(1000)) ** np.float32(rng.uniform(0, 1))
            return self._band_pass(rng.uniform(150, 400), rng.uniform(3200, 3900)) * presence
        if self._chance(0.2):
            return self._band_pass(rng.uniform(0, 150), self._rate / 2 * rng.uniform(0.45, 1))
        return np.ones(1, np.float32)

    def _damaged(self, scene: Scene) -> Scene:
        rng, clean, noisy = self._rng, scene.clean, scene.noisy
        peak = np.abs(noisy).max() + np.float32(1e-9)
        damage = self._one_of(
            {"none": 0.5, "floor": 0.4, "clip": 0.03, "μ-law": 0.02, "holes": 0.05}
        )
        if damage == "floor":
            floor = np.float32(10 ** rng.uniform(-4.2, -2.5))
            noisy = noisy + floor * rng.standard_normal(len(noisy), np.float32)
        elif damage == "clip":
            squash = 1 / np.maximum(np.abs(noisy) / (peak * np.float32(rng.uniform(0.2, 0.7))), 1)
            clean, noisy = clean * squash, noisy * squash
        elif damage == "μ-law":
            steps = np.rint(127 * np.log1p(255 * np.abs(noisy) / peak) / np.log(256))
            noisy = (np.sign(noisy) * peak * (256 ** (steps / 127) - 1) / 255).astype(np.float32)
        elif damage == "holes":
            noisy = _with_holes(noisy, scene.rate, 10 ** rng.uniform(-1.5, -0.3))
        return Scene(clean, noisy, scene.rate)

    def _room(self, far: bool = False) -> Spectra:
        rng, rate = self._rng, FULL_RATE if self._rate == FULL_RATE else WIDE_RATE
        room = self._corpus.rooms[rng.integers(len(self._corpus.rooms))]
        rate = rate if rate in room.samples else WIDE_RATE
        response = room.samples[rate][: int(self._seconds * rate)].astype(np.float32)
        if not far:  # closer to the talker, in a drier room
            time = np.arange(len(response), dtype=np.float32) / np.float32(rate)
            tail = np.exp(time * np.float32(-rng.uniform(0, 15))) * np.float32(rng.uniform(0.1, 1))
            response *= np.where(time < 0.004, 1, tail)
        padded = np.zeros(round(self._seconds * rate), np.float32)
        padded[: len(response)] = response
        return _unit(self._spectrum(padded))

    def _colour(self, strength: float) -> Floats:
        """A random, smooth frequency response."""
        shapes = _responses(self._bins, self._rate)[self._rng.integers(_RESPONSES, size=2)]
        return np.exp(np.float32(strength) * (shapes[0] - shapes[1]))

    def _band_pass(self, low: float, high: float) -> Floats:
        below = (self._frequency / np.float32(low + 1e-3)) ** 3
        above = np.minimum(self._frequency / np.float32(high), 1.5) ** 32
        return below / (1 + below) / (1 + above)

    def _track(self, source: Recording, speed: float) -> tuple[Floats, int]:
        """Silence that lasts the scene when played at `speed`, at the best rate `source` has."""
        rate = FULL_RATE if self._rate == FULL_RATE and FULL_RATE in source.samples else WIDE_RATE
        return np.zeros(fast_length(round(self._seconds * rate * speed, -2)), np.float32), rate

    def _excerpt(self, source: Recording, rate: int, length: int) -> Floats:
        samples = source.samples[rate]
        start = self._rng.integers(len(samples))
        head = samples[start : start + length]
        rest = np.resize(samples[: length - len(head)], length - len(head))
        return _unit(np.concatenate([head, rest]).astype(np.float32))

    def _spectrum(self, track: Floats) -> Spectra:
        spectrum = np.zeros(self._bins, np.complex64)
        bins = scipy.fft.rfft(track)[: self._bins]
        spectrum[1 : len(bins)] = bins[1:]
        return spectrum

    def _waveform(self, spectrum: Spectra) -> Floats:
        return scipy.fft.irfft(spectrum)

    def _white(self) -> Spectra:
        return self._rng.standard_normal(2 * self._bins, np.float32).view(np.complex64)

    def _pick(self, kind: str) -> Recording:
        recordings = self._corpus.speech if kind == "speech" else self._corpus.noise
        shares = self._shares[kind, self._rate == FULL_RATE]
        return recordings[np.searchsorted(shares, self._rng.random() * shares[-1])]

    @functools.cached_property
    def _shares(self) -> dict[tuple[str, bool], NDArray[np.float64]]:
        """Cumulative weights. Length counts less than in proportion: variety matters more."""
        speech, noise = self._corpus.speech, self._corpus.noise
        kinds = {
            "speech": (speech, [r.seconds**0.75 * len(r.samples) for r in speech]),
            "noise": (noise, [r.seconds**0.5 for r in noise]),
            "steady noise": (noise, [r.seconds**0.4 * (r.steadiness**2 + 1e-3) for r in noise]),
        }
        return {
            (kind, full): np.cumsum(
                [
                    w * (0.01 if full and len(r.samples) < 2 else 1)
                    for r, w in zip(*pair, strict=True)
                ]
            )
            for kind, pair in kinds.items()
            for full in (False, True)
        }

    @property
    def _bins(self) -> int:
        return round(self._seconds * self._rate) // 2 + 1

    @property
    def _frequency(self) -> Floats:
        return np.arange(self._bins, dtype=np.float32) / np.float32(self._seconds)

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability

    def _one_of(self, weighted: dict[Any, float]) -> Any:
        shares = np.cumsum(list(weighted.values()))
        return list(weighted)[np.searchsorted(shares, self._rng.random() * shares[-1])]


def _unit(values: NDArray[Any]) -> NDArray[Any]:
    """Scaled to an RMS of 1, unless silent."""
    return values * np.float32(1 / (np.sqrt(np.vdot(values, values).real / len(values)) + 1e-12))


@functools.cache
def _responses(bins: int, rate: int) -> Floats:
    """Log amplitudes: a tilt, and bumps from broad to narrow along a logarithmic axis."""
    rng = np.random.default_rng(0)
    place = np.log(np.linspace(0, rate / 2, bins) + 100) - np.log(1000)
    responses = np.zeros((_RESPONSES, bins), np.float32)
    for response in responses:
        knots = np.linspace(-2.4, 3.1, rng.integers(4, 24))
        response[:] = (
            np.interp(place, knots, rng.normal(0, 0.5, len(knots))) + rng.normal(0, 0.25) * place
        )
    return responses


def _with_holes(audio: Floats, rate: int, depth: float) -> Floats:
    """As a transform codec short of bits leaves it: the weaker bins of each frame are dropped."""
    stft = Stft(*Frames().size_and_hop(rate), "sqrt-hann", 1)

    def gains(power: Floats) -> Floats:
        return (power > depth * np.median(power, axis=1, keepdims=True)).astype(np.float32)

    return stft.filter(np.pad(audio, (0, stft.size))[None], gains)[0, : len(audio)]
