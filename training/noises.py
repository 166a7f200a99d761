"""What is not the voice."""

import numpy as np

from training.rooms import draw_room
from training.studio import Studio, excerpt, unit
from training.voices import periodic
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra


def noise(studio: Studio) -> Spectra:
    """A bed of one kind, and up to two more over it."""
    beds = {ambience: 0.33, events: 0.33, texture: 0.1, babble: 0.11, hiss: 0.07, hum: 0.01}
    extras = {events: 0.4, ambience: 0.2, hiss: 0.2, babble: 0.12, rumble: 0.2, hum: 0.05}
    layers = [(studio.one_of(beds | {whine: 0.015, knocks: 0.04}), np.float32(1))]
    while studio.chance(0.45) and len(layers) < 3:
        make = studio.one_of(extras | {whine: 0.03, knocks: 0.12})
        layers.append((make, studio.gain(-5, 15) if make == rumble else studio.gain(-20, 3)))
    return sum(
        unit(make(studio) * studio.colour(studio.between(0.1, 1.3))) * level
        for make, level in layers
    )


def ambience(studio: Studio) -> Spectra:
    return _recorded(studio, "steady noise", 1)


def events(studio: Studio) -> Spectra:
    sounds = _recorded(studio, "noise", 1)
    return sounds * draw_room(studio).filter(studio) if studio.chance(0.25) else sounds


def texture(studio: Studio) -> Spectra:
    return _recorded(studio, "noise", studio.rng.integers(2, 6))


def babble(studio: Studio) -> Spectra:
    """A few voices would be people to keep."""
    voices = _recorded(studio, "babble", studio.rng.integers(7, 18), spread=0.15)
    return voices * draw_room(studio, far=True).filter(studio) if studio.chance(0.8) else voices


def knocks(studio: Studio) -> Spectra:
    """Clicks, taps and thuds: a few objects that ring for a moment, struck again and again."""
    rng, track = studio.rng, np.zeros(studio.samples, np.float32)
    for _ in range(rng.integers(1, 4)):
        decay = np.exp(studio.between(-7.5, -2.8))
        time = np.arange(int(6 * decay * studio.rate), dtype=np.float32) / np.float32(studio.rate)
        modes = np.exp(rng.uniform(4.5, np.log(studio.rate / 2), (rng.integers(2, 12), 1)))
        ring = unit(np.sin(np.float32(2 * np.pi * modes) * time).sum(axis=0)) * studio.gain(-20, 10)
        hit = (ring + rng.standard_normal(len(time), np.float32)) * np.exp(-time / decay)
        for at in rng.integers(studio.samples, size=1 + int(studio.seconds * rng.uniform(0.2, 3))):
            track[at : at + len(hit)] += hit[: studio.samples - at] * studio.gain(-12, 0)
    sounds = studio.spectrum(track)
    return sounds * draw_room(studio).filter(studio) if studio.chance(0.5) else sounds


def hiss(studio: Studio) -> Spectra:
    slope = studio.one_of({0.0: 0.35, 0.5: 0.3, 0.75: 0.15, 1.0: 0.2})
    return studio.white() * (1 + studio.frequency / np.float32(40)) ** np.float32(-slope)


def rumble(studio: Studio) -> Spectra:
    ratio = studio.frequency / studio.between(25, 200)
    return studio.white() / (1 + ratio * ratio * (ratio if studio.chance(0.5) else 1))


def infrasound(studio: Studio) -> Floats:
    ratio = np.square(studio.frequency[: round(200 * studio.seconds)] / studio.between(5, 35))
    spectrum = np.zeros(len(studio.frequency), np.complex64)
    white = studio.rng.standard_normal(2 * len(ratio), np.float32).view(np.complex64)
    spectrum[1 : len(ratio)] = (white / (1 + ratio * ratio))[1:]
    return unit(studio.waveform(spectrum))


def hum(studio: Studio) -> Spectra:
    """The mains, a little off pitch and drifting."""
    pitch = studio.rng.choice([50, 60]) * studio.rng.normal(1, 0.005)
    return _tones(studio, pitch, studio.rng.integers(3, 70), odd=studio.chance(0.4))


def whine(studio: Studio) -> Spectra:
    """A machine's few partials. More of them, at a voice's pitch, would be a held note."""
    pitch = np.exp(studio.rng.uniform(3.5, 8.8))
    return _tones(studio, pitch, studio.rng.integers(2, 40 if pitch < 70 else 4), odd=False)


def changes(studio: Studio) -> Floats:
    """A level for each sample: steady, drifting, or with a jump."""
    if studio.chance(0.75):
        return np.ones(1, np.float32)
    if studio.chance(0.4):
        levels = np.ones(studio.samples, np.float32)
        levels[: studio.rng.integers(studio.samples)] = studio.gain(-20, 20)
        return unit(levels)
    knots = int(studio.seconds * studio.between(0.4, 5))
    return unit(np.exp(studio.wander(studio.samples, knots, 0.45)))


def _tones(studio: Studio, pitch: float, count: int, odd: bool) -> Spectra:
    rng, numbers = studio.rng, np.arange(count)
    levels = rng.lognormal(0, rng.uniform(0, 1), count) / numbers.clip(1) ** rng.uniform(0, 1.5)
    levels *= (numbers * pitch < studio.rate / 2) * np.where(odd & (numbers % 2 == 0), 0.1, 1)
    drift = studio.wander(studio.samples, int(studio.seconds / 2), rng.uniform(0, 0.004))
    harmonics = levels * np.exp(2j * np.pi * rng.random(count))
    return studio.spectrum(periodic(harmonics, pitch / studio.rate * (1 + drift)))


def _recorded(studio: Studio, kind: str, layers: int, spread: float = 0.4) -> Spectra:
    rng, sources = studio.rng, [studio.draw(kind, treble=0.9) for _ in range(layers)]
    track, rate = studio.track(sources, np.exp(rng.uniform(-spread, spread) * studio.chance(0.7)))
    for source in sources:
        start = rng.integers(len(source.samples[rate]))
        track += excerpt(source, rate, start, len(track)) * studio.between(0.5, 1)
    return studio.spectrum(track[::-1] if kind != "babble" and studio.chance(0.15) else track)
