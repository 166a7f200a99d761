"""Makes noisy.flac: a reading (credited in tests/clips) under hiss, mains hum and typing."""

from pathlib import Path

import numpy as np
from scipy.signal import butter, lfilter

import unhiss

here = Path(__file__).parent
speech, rate = unhiss.read(here.parent / "tests/clips/austen_1.flac")
rng, time = np.random.default_rng(1), np.arange(len(speech)) / rate

hiss = lfilter([1], [1, -0.7], rng.normal(size=len(time)))
hum = sum(np.sin(2 * np.pi * 50 * n * time) / n for n in (1, 2, 3, 5))
strikes = 25.0 * (rng.random(len(time)) < 5 / rate)
keys = lfilter([1], [1, -0.99], strikes) * rng.normal(size=len(time))
typing = lfilter(*butter(2, (1200, 6000), "bandpass", fs=rate), keys)

noisy = unhiss.mix(speech - speech.mean(), hiss + hum + typing, snr_db=6)
unhiss.write(here / "noisy.flac", np.int16(noisy / np.abs(noisy).max() * 25_000), rate)
