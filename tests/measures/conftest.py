import numpy as np
import pytest
from scipy.signal import lfilter


def _talk(seconds=2.0, rate=8000, seed=0):
    """Syllables with a gliding pitch and changing formants, over a faint hiss."""
    rng = np.random.default_rng(seed)
    length, parts = round(seconds * rate), []
    while sum(map(len, parts)) < length:
        count = int(rng.uniform(0.2, 0.4) * rate)
        phase = np.cumsum(np.linspace(*rng.uniform(90, 220, 2), count)) / rate
        syllable = np.diff(np.floor(phase), prepend=0) + 0.02 * rng.normal(size=count)
        for formant in rng.uniform([300, 1000, 2300], [800, 2000, 3200]):
            pole = np.exp((-200 + 2j * formant) * np.pi / rate)
            syllable = lfilter([1], np.poly([pole, pole.conjugate()]), syllable)
        syllable = (syllable - syllable.mean()) * np.hanning(count)
        parts += [0.3 * syllable / abs(syllable).max(), np.zeros(int(rng.uniform(0, 0.15) * rate))]
    return np.concatenate(parts)[:length] + 1e-4 * rng.normal(size=length)


@pytest.fixture(scope="session")
def talk():
    return _talk


@pytest.fixture(scope="session")
def pair():
    def make(seconds=2.0, rate=8000, seed=0):
        clean = _talk(seconds, rate, seed)
        return clean, clean + 0.01 * np.random.default_rng(seed + 99).normal(size=len(clean))

    return make
