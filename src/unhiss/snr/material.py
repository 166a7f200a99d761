"""Reading as much of a folder as training needs, and no more."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from unhiss import audio
from unhiss.audio.tracks import if_several
from unhiss.dsp.samples import Floats
from unhiss.snr.features import RATE

_MOST_SECONDS = 3600
_LEAST_SECONDS_A_FILE = 10


def read_start(path: Path, seconds: float, rate: int, track: audio.Track = None) -> Floats:
    """The first `seconds` of a file, in mono at `rate` hertz."""
    with audio.Reader(path, track=if_several(path, track)) as reader:
        mono = np.concatenate([block.mean(axis=1) for block in reader.opening(seconds)])
    return audio.resample(mono, reader.rate, rate)


def read_sample(paths: Sequence[Path], seed: int, track: audio.Track = None) -> Iterator[Floats]:
    """Up to an hour at the classifiers' rate: the start of each file, in random order."""
    left = float(_MOST_SECONDS)
    for done, index in enumerate(np.random.default_rng(seed).permutation(len(paths))):
        if left <= 0:
            return
        seconds = max(left / (len(paths) - done), _LEAST_SECONDS_A_FILE)
        yield (samples := read_start(paths[index], seconds, RATE, track))
        left -= len(samples) / RATE
