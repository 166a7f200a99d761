"""Speech and noise for the tests. The clips are credited in clips/README.md."""

import functools
from pathlib import Path

import numpy as np
import soxr

from unhiss import Enhancer
from unhiss.audio import read

RATE = 16_000
CLIPS = Path(__file__).parent / "clips"


@functools.cache
def _clip(name):
    audio, rate = read(CLIPS / f"{name}.flac")
    assert rate == RATE
    return audio - audio.mean()


def speech(seconds=None, rate=RATE, talker="austen"):
    """Real speech at an RMS of 0.05, looped to length. The talkers are "austen" and "cards"."""
    names = {"austen": ["austen_1", "austen_2"], "cards": ["cards"]}[talker]
    audio = np.concatenate([_clip(name) for name in names])
    if seconds is not None:
        audio = np.resize(audio, round(seconds * RATE))
    audio = soxr.resample(audio, RATE, rate) if rate != RATE else audio
    return audio * np.float32(0.05 / audio.std())


def white(shape, rms=0.015, seed=0):
    return (rms * np.random.default_rng(seed).standard_normal(shape)).astype(np.float32)


def live(audio, rate=RATE, **options):
    """Through an `Enhancer`, less its latency."""
    enhancer = Enhancer(rate, *audio.shape[1:], **options)
    return np.concatenate([enhancer.process(audio), enhancer.flush()])[enhancer.latency :]


def level_db(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=np.float64)) + 1e-30)


def si_sdr(clean, processed):
    clean, processed = clean - clean.mean(), processed - processed.mean()
    target = clean * (processed @ clean / (clean @ clean))
    return level_db(target) - level_db(processed - target)
