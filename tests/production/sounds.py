"""Faults to put into speech."""

import numpy as np
from signals import RATE, speech

BUZZ = {number: 1 / number for number in range(1, 13)}


def harmonics(hertz, amplitudes, rate=RATE, rms=0.02, seed=0):
    """`hertz` is the pitch at each sample."""
    phase, starts = 2 * np.pi * np.cumsum(hertz) / rate, np.random.default_rng(seed)
    sound = sum(a * np.cos(k * phase + starts.uniform(0, 7)) for k, a in amplitudes.items())
    return (sound * rms / sound.std()).astype(np.float32)


def hum(samples, hertz=50.2, amplitudes=BUZZ, rate=RATE, **options):
    drift = 0.1 * np.sin(2 * np.pi * np.arange(samples) / rate / 11)
    return harmonics(hertz + drift, amplitudes, rate, **options)


def conversation(apart_db=14, turns=4):
    """Turns of 3 s with a second between, and who is heard in each sample: 0, 1, or 2 for none."""
    talkers = [speech(3 * turns), speech(3 * turns, talker="cards") * 10 ** (-apart_db / 20)]
    said = [talkers[turn % 2][3 * RATE * turn :][: 3 * RATE] for turn in range(turns)]
    who = [np.repeat([turn % 2, 2], [3 * RATE, RATE]) for turn in range(turns)]
    return np.concatenate([np.pad(part, (0, RATE)) for part in said]), np.concatenate(who)


def in_blocks(processor, samples, seed):
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(samples), 40))
    return np.concatenate([*map(processor.process, np.split(samples, cuts)), processor.flush()])
