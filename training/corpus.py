"""Folders of speech, noise and rooms: decoded once, and split by file for validation."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unhiss import enhance
from unhiss.audio import MEDIA_EXTENSIONS, atomic, read, resample
from unhiss.dsp.samples import Floats, from_float
from unhiss.enhancement.method import Method
from unhiss.errors import FileError
from unhiss.paths import os_errors
from unhiss.stages import Bayesian, DecisionDirected, Fixed, Spp

WIDE_RATE, FULL_RATE = 16_000, 40_000
_VALIDATION_SHARE = 0.08
# Noise left in the targets would teach the network to leave noise.
_TIDY = Method(
    noise=Spp(smoothing=0.95),
    prior=DecisionDirected(smoothing=0.9, min_db=-15, quoted_hop=0.016),
    gain=Bayesian(),
    floor=Fixed(-12, low_cut_hz=40),
)


@dataclass(frozen=True)
class Recording:
    """One file, as 16-bit samples at `WIDE_RATE` and, if it has any treble, at `FULL_RATE`."""

    name: str
    samples: dict[int, NDArray[np.int16]]
    steadiness: float  # the median power of 100 ms over the mean

    @property
    def seconds(self) -> float:
        return len(self.samples[WIDE_RATE]) / WIDE_RATE


@dataclass(frozen=True)
class Corpus:
    speech: list[Recording]
    noise: list[Recording]
    rooms: list[Recording]

    def split(self) -> tuple["Corpus", "Corpus"]:
        """Training and validation, which share no file unless there is only one of a kind."""
        speech, noise, rooms = map(_split, (self.speech, self.noise, self.rooms))
        return Corpus(speech[0], noise[0], rooms[0]), Corpus(speech[1], noise[1], rooms[1])


def load_corpus(speech: list[Path], noise: list[Path], rooms: list[Path], cache: Path) -> Corpus:
    cache.mkdir(parents=True, exist_ok=True)
    return Corpus(
        _load_folders(speech, cache, tidy=True),
        _load_folders(noise, cache, tidy=False),
        _load_folders(rooms, cache, tidy=False),
    )


def _load_folders(folders: list[Path], cache: Path, tidy: bool) -> list[Recording]:
    recordings = []
    for folder in folders:
        paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in MEDIA_EXTENSIONS)
        loaded = [_load(path, cache, tidy) for path in paths]
        audible = [recording for recording in loaded if recording.samples[WIDE_RATE].any()]
        if not audible:
            raise FileError(f"{folder}: no audio found; name a folder of recordings")
        recordings += audible
    return recordings


def _load(path: Path, cache: Path, tidy: bool) -> Recording:
    with os_errors(path, "read"):
        stored = cache / f"{hashlib.sha256(path.read_bytes()).hexdigest()[:24]}{'t' * tidy}.npz"
    if not stored.exists():
        audio, rate = read(path)
        mono = audio.mean(axis=1) if audio.ndim == 2 else audio
        versions = {rate_: resample(mono, rate, rate_) for rate_ in (WIDE_RATE, FULL_RATE)}
        if not _has_treble(versions[FULL_RATE]):
            del versions[FULL_RATE]
        if tidy:
            versions = {r: enhance(x, r, method=_TIDY) for r, x in versions.items()}
        scale = 0.99 / max(np.abs(x).max(initial=1e-9) for x in versions.values())
        pcm = {str(r): from_float(x * scale, np.dtype(np.int16)) for r, x in versions.items()}
        with atomic(stored) as partial, partial.open("wb") as file:
            np.savez(file, **pcm)
    with np.load(stored) as arrays:
        samples = {int(rate): arrays[rate] for rate in arrays}
    wide, stretch = samples[WIDE_RATE], min(WIDE_RATE // 10, len(samples[WIDE_RATE]) or 1)
    power = (
        wide[: len(wide) // stretch * stretch].reshape(-1, stretch).astype(np.float32).var(axis=1)
    )
    steadiness = float(np.median(power) / power.mean()) if power.any() else 0.0
    return Recording(f"{path.parent.name}/{path.stem}", samples, steadiness)


def _has_treble(audio: Floats) -> bool:
    power = np.abs(np.fft.rfft(np.resize(audio, (2000, 400)) * np.hanning(400))) ** 2
    return bool(power[:, 100:].sum() > 1e-5 * power.sum())  # above 10 kHz


def _split(recordings: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    """By a hash of the file's own name, so that copies of it in two folders fall on one side."""

    def draw(recording: Recording) -> float:
        digest = hashlib.sha256(Path(recording.name).name.encode()).digest()
        return int.from_bytes(digest[24:28]) / 2**32  # these bytes hold out a varied set

    if len(recordings) < 2:
        return recordings, recordings
    ranked = sorted(recordings, key=draw)
    count = sum(draw(recording) < _VALIDATION_SHARE for recording in ranked)
    count = min(max(count, 1), len(ranked) - 1)
    return ranked[count:], ranked[:count]
