"""What microphones, lines, radios and codecs do to sound."""

import av
import numpy as np

from training.studio import Studio, unit
from unhiss.audio import resample
from unhiss.dsp.samples import Floats, from_float
from unhiss.dsp.stft import Spectra, power_of
from unhiss.stages import Frames

# The encoder, its rate, and the range of its bits a second.
_CODECS = [
    ("libopus", 16_000, (6_000, 20_000)),
    ("libopus", 8_000, (6_000, 10_000)),
    ("libmp3lame", 16_000, (8_000, 32_000)),
    ("aac", 16_000, (10_000, 28_000)),
    ("g726", 8_000, (16_000, 16_001)),
]


def band_limits(studio: Studio) -> Floats:
    """Those that speech and noise share."""
    if studio.chance(0.55 if studio.rate == 8000 else 0.04):
        return telephone(studio)
    if studio.chance(0.4 if studio.rate > 16_000 else 0.15):
        low = studio.between(0, 150) * studio.chance(0.5)
        return studio.band_pass(low, studio.rate / 2 * studio.between(0.3, 1))
    return np.ones(1, np.float32)


def telephone(studio: Studio) -> Floats:
    presence = (1 + studio.frequency / np.float32(1000)) ** studio.between(0, 1)
    return studio.band_pass(studio.between(150, 400), studio.between(3200, 3900)) * presence


def radio(studio: Studio, voice: Spectra) -> Spectra:
    """Overdriven, and mostly in a narrow band."""
    low, high = studio.between(200, 600), studio.between(2300, 3600)
    band = studio.band_pass(low, high) if studio.chance(0.65) else np.ones(1, np.float32)
    driven = unit(studio.waveform(voice * band)) * studio.gain(-8, 24)
    clipped = np.tanh(driven) if studio.chance(0.5) else driven.clip(-1, 1)
    return unit(studio.spectrum(clipped) * (band if studio.chance(0.6) else 1))


def codec(studio: Studio, voice: Spectra) -> Spectra:
    """Through an encoder that is short of bits, and back."""
    name, rate, bit_rates = _CODECS[studio.rng.integers(len(_CODECS))]
    sound = resample(0.08 * unit(studio.waveform(voice)), studio.rate, rate)
    encoder = av.CodecContext.create(name, "w")
    encoder.sample_rate, encoder.layout = rate, "mono"
    encoder.format = encoder.codec.audio_formats[0]
    encoder.bit_rate = int(studio.rng.integers(*bit_rates))
    frame = av.AudioFrame.from_ndarray(from_float(sound, np.dtype(np.int16))[None], "s16", "mono")
    frame.sample_rate = rate
    packets = [*encoder.encode(frame), *encoder.encode(None)]

    decoder = av.CodecContext.create(encoder.codec.canonical_name, "r")
    decoder.sample_rate, decoder.layout, decoder.extradata = rate, "mono", encoder.extradata
    decoder.options = {"bits_per_coded_sample": "2"} if name == "g726" else {}
    frames = [frame for packet in packets for frame in decoder.decode(packet)]
    decoded = np.concatenate([frame.to_ndarray()[0] for frame in frames], dtype=np.float32)
    length = round(studio.seconds * frames[0].sample_rate)
    return unit(studio.spectrum(np.pad(decoded, (0, length))[:length]))


def recorded(studio: Studio, clean: Floats, noisy: Floats) -> tuple[Floats, Floats]:
    """With the recorder's own faults."""
    peak = np.abs(noisy).max() + np.float32(1e-9)
    fault = studio.one_of({"none": 0.55, "floor": 0.35, "clip": 0.03, "μ-law": 0.02, "holes": 0.05})
    if fault == "floor":
        noisy = noisy + studio.gain(-84, -50) * studio.rng.standard_normal(len(noisy), np.float32)
    elif fault == "clip":
        squash = 1 / np.maximum(np.abs(noisy) / (peak * studio.gain(-24, -3)), 1)
        clean, noisy = clean * squash, noisy * squash
    elif fault == "μ-law":
        steps = np.rint(127 * np.log1p(255 * np.abs(noisy) / peak) / np.log(256))
        noisy = (np.sign(noisy) * peak * (256 ** (steps / 127) - 1) / 255).astype(np.float32)
    elif fault == "holes":  # as a transform codec leaves: each frame's weaker bins are dropped
        stft = Frames().stft(studio.rate)
        spectra = stft.analyse(np.pad(noisy, stft.size)[:, None])
        power = power_of(spectra)
        is_kept = power > studio.gain(-30, -6) * np.median(power, axis=1, keepdims=True)
        noisy = stft.synthesise(spectra * is_kept[:, None])[stft.size : -stft.size, 0]
    return clean, noisy
