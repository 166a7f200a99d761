"""People: talking, whispering, singing and laughing."""

from collections.abc import Callable

import numpy as np
import scipy.fft
from scipy import ndimage

from training.corpus import WIDE_RATE, Recording
from training.screening import LEVELS_A_SECOND
from training.studio import Studio, excerpt, rms, unit
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, fast_length
from unhiss.stages import Frames

_PAUSE_DB = -24
_GATE_RANGE_DB, _GATE_OVER_NOISE_DB = (-45, -28), 9
_TABLE = 1024
_SUNG_HZ = {(100, 320): 0.5, (320, 600): 0.25, (600, 1100): 0.25}
# The first three formants of a man's vowels, in Hz (Peterson and Barney 1952).
_VOWELS = np.array(
    [
        *([270, 2290, 3010], [390, 1990, 2550], [530, 1840, 2480], [660, 1720, 2410]),
        *([730, 1090, 2440], [570, 840, 2410], [440, 1020, 2240], [300, 870, 2240]),
        *([640, 1190, 2390], [490, 1350, 1690]),
    ]
)

Phrase = Callable[[Studio, Recording, int, int], Floats]
"""From a talker, their rate and about how many samples, to a sound at about unit RMS."""


def voice(studio: Studio, manners: dict[Phrase, float], dense: bool = False) -> Spectra:
    """One talker's phrases, each in one of the `manners`, with pauses between."""
    rng, talker = studio.rng, studio.draw("speech", treble=0.6)
    slowest = -0.36 if studio.chance(0.15) else -0.15
    speed = np.exp(rng.uniform(slowest, 0.2)) if studio.chance(0.6) else 1
    track, rate = studio.track([talker], speed)
    at = 0 if studio.chance(0.5) else int(rate * rng.uniform(0.05, 0.9))
    while at < len(track) - rate // 4:
        phrase = studio.one_of(manners)(studio, talker, rate, int(rate * rng.uniform(1.2, 7)))
        if at == 0 and studio.chance(0.8):  # the recording starts in mid-word
            phrase = phrase[np.argmax(np.abs(phrase) > studio.between(0.5, 2.5)) :]
        phrase = phrase[: len(track) - at] * studio.gain(-3, 3)
        track[at : at + len(phrase)] += phrase
        if len(manners) > 1 and studio.chance(0.35):  # into the next manner without a breath
            at += len(phrase) - int(np.argmax(np.abs(phrase[::-1]) > 0.3 * rms(phrase)))
        else:
            at += len(phrase) + int(rate * rng.exponential(0.15 if dense else 0.5))
    track[-(rate // 50) :] *= np.linspace(1, 0, rate // 50, dtype=np.float32)
    spectrum = studio.spectrum(track)
    if studio.rate > WIDE_RATE == rate and studio.chance(0.75):
        _add_treble(studio, spectrum, len(track) // 2)
    if studio.chance(0.2):  # close to a directional microphone, the bass swells
        spectrum *= 1 + studio.between(1, 4) / (1 + (studio.frequency / 150) ** 2)
    return unit(spectrum * studio.colour(0.45) if studio.chance(0.7) else spectrum)


def spoken(studio: Studio, talker: Recording, rate: int, length: int) -> Floats:
    """From one pause to another."""
    step, pauses = rate // LEVELS_A_SECOND, np.flatnonzero(talker.levels < _PAUSE_DB)
    start = studio.rng.integers(max(len(talker.levels) - length // step // 2, 1))
    marks = np.searchsorted(pauses, [start, start + length // step])
    if len(pauses) and marks[0] < min(marks[1], len(pauses) - 1):
        start, stop = pauses[np.minimum(marks, len(pauses) - 1)]
        length = min((stop - start + 1) * step, 2 * length)
    phrase = excerpt(talker, rate, start * step, length) * _gate(talker, start, step, length)
    return faded(phrase, rate // 100)


def _gate(talker: Recording, start: int, step: int, length: int) -> Floats:
    """Lowers what noise is left in the source's pauses, or the network would learn to leave it.

    A breath that stands clear of that noise is the talker's, and stays.
    """
    threshold = np.clip(_GATE_OVER_NOISE_DB - talker.pause_depth_db, *_GATE_RANGE_DB)
    levels = talker.levels.take(range(start, start + length // step + 2), mode="wrap")
    lasting = ndimage.median_filter(levels, 7)  # a click on its own is no speech
    nearby = ndimage.uniform_filter1d(ndimage.maximum_filter1d(lasting, 17), 5)
    gains = 10 ** (np.clip(3 * (nearby - float(threshold)), -30, 0) / 20)
    steps = np.linspace(0, 1, step, endpoint=False, dtype=np.float32)
    return (gains[:-1, None] + np.diff(gains)[:, None] * steps).ravel()[:length]


def performed(studio: Studio, talker: Recording, rate: int, length: int) -> Floats:
    """A recording of song, shouts or laughter, or of a synthesiser."""
    performer = studio.draw("expressive")
    if rate not in performer.samples:
        return sung(studio, talker, rate, length)
    return spoken(studio, performer, rate, length)


def whispered(studio: Studio, talker: Recording, rate: int, length: int) -> Floats:
    """Breath, through the spectral envelope of speech."""
    stft = Frames(seconds=0.016).stft(rate)
    speech = np.pad(spoken(studio, talker, rate, length), stft.size)
    power = np.abs(stft.analyse(speech[:, None])) ** 2
    envelope = np.sqrt(ndimage.uniform_filter1d(power, studio.rng.integers(3, 7)).clip(0))
    hertz = np.fft.rfftfreq(stft.size, 1 / rate).astype(np.float32)
    corner = (hertz / studio.between(300, 1300)) ** 2
    breath = stft.analyse(studio.rng.standard_normal((len(speech), 1), np.float32))
    whisper = stft.synthesise(breath * envelope * corner / (1 + corner))[:, 0]
    return unit(whisper) * studio.gain(-18, 0)


def sung(studio: Studio, talker: Recording, rate: int, length: int) -> Floats:
    """A held vowel or a line of notes, from a source and a filter."""
    rng, time = studio.rng, np.arange(length, dtype=np.float32) / np.float32(rate)
    is_steady = studio.chance(0.25)  # the hardest to tell from a machine's whine
    is_held = is_steady or studio.chance(0.4)
    notes = rng.integers(-4, 5, 1 if is_held else 1 + int(time[-1] * rng.uniform(1, 3)))
    semitones = notes.astype(np.float32).repeat(-(-length // len(notes)))[:length]
    semitones = ndimage.uniform_filter1d(semitones, int(rate * rng.uniform(0.03, 0.12)))
    if not is_steady and studio.chance(0.75):
        semitones += studio.between(0.05, 0.9) * np.sin(2 * np.pi * studio.between(4, 7) * time)
    if not is_steady and studio.chance(0.9):
        semitones += studio.wander(length, int(time[-1] * rng.uniform(2, 30)), rng.uniform(0, 0.15))
    pitch = np.exp(rng.uniform(*np.log(studio.one_of(_SUNG_HZ))))
    sound = _vowel(studio, rate, pitch * np.exp2(semitones / 12), breath_db=(-45, -20))
    swell = np.exp(
        studio.wander(length, 2 + int(time[-1] * 2), rng.uniform(0, 0.3) * (not is_steady))
    )
    return unit(faded(sound * swell, int(rate * rng.uniform(0.01, 0.15))))


def laughed(studio: Studio, talker: Recording, rate: int, length: int) -> Floats:
    """Breathy bursts of a vowel, about five a second, that fall in pitch."""
    rng, length = studio.rng, min(length, int(rate * studio.rng.uniform(0.7, 2.5)))
    time = np.arange(length, dtype=np.float32) / np.float32(rate)
    bursts = time * studio.between(3.5, 6.5) + studio.wander(length, 4, 0.15)
    within = bursts % 1
    octaves = -studio.between(0, 0.4) * time - studio.between(0, 0.4) * within
    pitch = rng.uniform(140, 520) * np.exp2(octaves + studio.wander(length, 20, 0.04))
    voicing = np.sin(np.pi * np.minimum(within / studio.between(0.35, 0.8), 1)) ** 2
    sound = _vowel(studio, rate, pitch, breath_db=(-22, -3), voicing=voicing)
    return unit(faded(sound * np.exp(-studio.between(0, 1) * time), rate // 50))


def _vowel(
    studio: Studio,
    rate: int,
    pitch: Floats,
    breath_db: tuple[float, float],
    voicing: Floats | float = 1.0,
) -> Floats:
    harmonics = np.arange(1, min(int(rate / 2 / pitch.max()), _TABLE // 8))
    source = harmonics ** -studio.rng.uniform(0.3, 2)
    pulses = unit(periodic(np.r_[0, source], pitch / rate)) * voicing
    breath = studio.rng.standard_normal(len(pitch), np.float32) * studio.gain(*breath_db)
    size = fast_length(1.1 * len(pitch))
    hertz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    spectrum = scipy.fft.rfft(pulses + breath * (0.2 + 0.4 * voicing), size)
    formants = np.r_[studio.rng.choice(_VOWELS), 3400, 4500][: studio.rng.integers(3, 6)]
    for formant in formants * studio.rng.uniform(0.9, 1.3):
        ratio = hertz / np.float32(formant)
        spectrum /= 1 - ratio * ratio + ratio * np.complex64(1j * studio.between(60, 170) / formant)
    return scipy.fft.irfft(spectrum, size)[: len(pitch)].astype(np.float32)


def periodic(harmonics: np.ndarray, cycles_a_sample: Floats) -> Floats:
    """The wave with these complex `harmonics`, from the 0th, at a pitch that may change."""
    table = np.fft.irfft(harmonics, 16 * _TABLE).astype(np.float32)
    phase = np.cumsum(cycles_a_sample, dtype=np.float64) * len(table)
    return table[phase.astype(np.int64) & (len(table) - 1)]


def _add_treble(studio: Studio, spectrum: Spectra, stop: int) -> None:
    """Few talkers were recorded above 8 kHz. Copies of the band below keep its time course."""
    top = min(int(0.93 * stop), len(spectrum))
    band = spectrum[int(0.62 * top) : top]
    spectrum[top:] = np.resize(band, len(spectrum) - top)
    fall = (studio.frequency[top - 1] / studio.frequency[top:]) ** studio.between(1, 5)
    spectrum[top:] *= fall * studio.gain(-8, -1)


def faded(sound: Floats, samples: int) -> Floats:
    ramp = np.linspace(0, 1, min(samples, len(sound) // 2), dtype=np.float32)
    sound[: len(ramp)] *= ramp
    sound[len(sound) - len(ramp) :] *= ramp[::-1]
    return sound
