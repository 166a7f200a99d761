"""Scoring separated talkers that are kept in files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from unhiss import audio
from unhiss.audio.tracks import if_several
from unhiss.dsp.samples import Floats
from unhiss.errors import AudioError, FileError
from unhiss.measures.bss_eval import MAX_SOURCES, score_separation


class Pair(NamedTuple):
    """A reference, the estimate that matches it, and their ratios in decibels."""

    reference: str
    estimate: str
    sdr: float
    sir: float
    sar: float


class _Talker(NamedTuple):
    name: str
    samples: Floats
    rate: int


def score_sets(references: Path, estimates: Path, track: audio.Track = None) -> list[Pair]:
    """Each is a file with a channel for each talker, or a folder with a file for each.

    Of a file in a folder, the first channel counts. All are resampled to the first reference's
    rate, and the shorter padded with silence.
    """
    wanted, found = _talkers(references, track), _talkers(estimates, track)
    rate = wanted[0].rate
    try:
        scores = score_separation(_stacked(wanted, rate), _stacked(found, rate))
    except AudioError as error:
        raise FileError(f"{estimates} against {references}: {error}") from error
    rows = zip(wanted, scores.pairing, scores.sdr, scores.sir, scores.sar, strict=True)
    return [Pair(one.name, found[match].name, *map(float, ratios)) for one, match, *ratios in rows]


def _talkers(path: Path, track: audio.Track) -> list[_Talker]:
    if not path.is_dir():
        channels, rate = _channels(path, track)
        return [_Talker(f"{path}, channel {n}", one, rate) for n, one in enumerate(channels, 1)]
    files = [file for file in sorted(path.iterdir()) if not file.name.startswith(".")]
    files = [file for file in files if file.suffix.lower() in audio.MEDIA_EXTENSIONS]
    if not 1 <= len(files) <= MAX_SOURCES:
        raise FileError(
            f"{path}: holds {len(files)} audio files; it needs one for each talker of one "
            f"recording, up to {MAX_SOURCES}"
        )
    sounds = ((file, _channels(file, track)) for file in files)
    return [_Talker(str(file), channels[0], rate) for file, (channels, rate) in sounds]


def _channels(file: Path, track: audio.Track) -> tuple[Floats, int]:
    samples, rate = audio.read(file, track=if_several(file, track))
    return np.atleast_2d(samples.T), rate


def _stacked(talkers: list[_Talker], rate: int) -> Floats:
    sounds = [audio.resample(talker.samples, talker.rate, rate) for talker in talkers]
    length = max(map(len, sounds))
    return np.stack([np.pad(sound, (0, length - len(sound))) for sound in sounds], axis=1)
