"""Recordings for a built-in study that is given none: the clips beside this file, and noise."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfilt

from unhiss import audio
from unhiss.dsp.samples import Doubles, Floats
from unhiss.studies.talkers import by_talker

NOTICE = (
    "This is a demonstration, on a few short clips that come with unhiss and in generated noise."
    " It shows how the study works, and its verdicts say nothing of the paper. For a real trial,"
    " name a folder of recordings with --data."
)
_RATE, _TELEPHONE_RATE = 16_000, 8_000
_NOISE_SECONDS = 10


@contextmanager
def demonstration_data() -> Iterator[Path]:
    """A temporary data folder. Its files are the same each time, so a study can resume."""
    with tempfile.TemporaryDirectory(prefix="unhiss-demonstration-") as folder:
        for name, sound, rate in _recordings():
            path = Path(folder, f"{name}.wav")
            path.parent.mkdir(parents=True, exist_ok=True)
            audio.write(path, (0.5 / np.abs(sound).max() * sound).astype(np.float32), rate)
        yield Path(folder)


def _recordings() -> Iterator[tuple[str, Floats | Doubles, int]]:
    files = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.flac"))}
    clips = {name: audio.read(path)[0] for name, path in files.items()}
    for name, clip in clips.items():
        yield f"speech/{name}", clip, _RATE
        yield f"telephone/{name}", audio.resample(clip, _RATE, _TELEPHONE_RATE), _TELEPHONE_RATE
    for talker, names in by_talker(files).items():
        yield f"talkers/{talker}", np.concatenate([clips[name] for name in names]), _RATE
    for name, noise in _noises(list(clips.values())).items():
        yield f"noise/{name}", noise, _RATE


def _noises(clips: list[Floats]) -> dict[str, Doubles]:
    """Stand-ins for NOISEX-92's: the babble is the clips backwards, and the car is a rumble."""
    random, length = np.random.default_rng(0), _NOISE_SECONDS * _RATE
    voices = [np.resize(clip[::-1] / clip.std(), length) for clip in clips]
    return {
        "white": random.standard_normal(length),
        "babble": np.sum([np.roll(one, random.integers(length)) for one in 3 * voices], axis=0),
        "car": sosfilt(butter(1, 80, fs=_RATE, output="sos"), random.standard_normal(length)),
    }
