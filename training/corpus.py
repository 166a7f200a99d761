"""Folders of recordings: decoded once, and split by file for validation."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from training import screening
from unhiss import enhance
from unhiss.audio import MEDIA_EXTENSIONS, read, resample
from unhiss.dsp.samples import Floats, from_float
from unhiss.enhancement.method import Method
from unhiss.errors import FileError
from unhiss.paths import atomic, os_errors
from unhiss.stages import Bayesian, DecisionDirected, Fixed, Spp

WIDE_RATE, FULL_RATE = 16_000, 48_000
# Speech is a target, and so are `expressive` voices, which sing, shout or laugh. `babble` is speech
# that is too rough to be one.
KINDS = ("speech", "expressive", "babble", "noise", "rooms")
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
    levels: Floats  # of `screening.levels_db`
    loudness: float  # the RMS of the whole

    @property
    def seconds(self) -> float:
        return len(self.samples[WIDE_RATE]) / WIDE_RATE

    @functools.cached_property
    def pause_depth_db(self) -> float:
        return screening.pause_depth_db(self.levels)

    def part(self, start: float, stop: float) -> "Recording":
        """Between two shares of its length."""

        def cut(values: np.ndarray) -> np.ndarray:
            return values[int(start * len(values)) : int(stop * len(values))]

        samples = {rate: cut(values) for rate, values in self.samples.items()}
        return Recording(self.name, samples, cut(self.levels), self.loudness)


Corpus = dict[str, list[Recording]]


def load_corpus(folders: Mapping[str, list[Path]], cache: Path) -> Corpus:
    cache.mkdir(parents=True, exist_ok=True)
    corpus: Corpus = {kind: [] for kind in KINDS}
    for kind, listed in folders.items():
        for folder in listed:
            paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in MEDIA_EXTENSIONS)
            loaded = [_load(path, cache, tidy=kind == "speech") for path in paths]
            if not (audible := [recording for recording in loaded if recording]):
                raise FileError(f"{folder}: no audio found; name a folder of recordings")
            corpus[kind] += audible
    return corpus


def split(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Training and validation, which share no file unless there is only one of a kind.

    Singers and laughers are too few to spare one, so the end of each of their files is held out.
    """
    sides = {kind: _split(recordings) for kind, recordings in corpus.items()}
    learnt, performers = 1 - _VALIDATION_SHARE, corpus["expressive"]
    sides["expressive"] = (
        [performer.part(0, learnt) for performer in performers],
        [performer.part(learnt, 1) for performer in performers],
    )
    return {k: side[0] for k, side in sides.items()}, {k: side[1] for k, side in sides.items()}


def _load(path: Path, cache: Path, tidy: bool) -> Recording | None:
    with os_errors(path, "read"):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:24] + "t" * tidy
    stored = {part: cache / f"{digest}-{part}.npy" for part in (WIDE_RATE, FULL_RATE, "levels")}
    if not stored["levels"].exists():
        if not (arrays := _decode(path, tidy)):
            return None
        for part, values in arrays.items():
            with atomic(stored[part]) as partial, partial.open("wb") as file:
                np.save(file, values)
    levels = np.load(stored.pop("levels"))
    samples = {r: np.asarray(np.load(file, "r")) for r, file in stored.items() if file.exists()}
    loudness = float(samples[WIDE_RATE][::7].std())
    return Recording(f"{path.parent.name}/{path.stem}", samples, levels, loudness)


def _decode(path: Path, tidy: bool) -> dict[int | str, np.ndarray]:
    audio, rate = read(path)
    mono = audio.mean(axis=1) if audio.ndim == 2 else audio
    if not mono.any():
        return {}
    has_treble = rate > 20_000 and _has_treble(resample(mono[: 60 * rate], rate, FULL_RATE))
    rates = [FULL_RATE, WIDE_RATE] if has_treble else [WIDE_RATE]
    best = resample(mono, rate, rates[0])
    levels = screening.levels_db(resample(best, rates[0], WIDE_RATE), WIDE_RATE)
    if tidy:
        best = enhance(best, rates[0], method=_TIDY)
    best *= 0.8 / np.abs(best).max(initial=1e-9)
    versions = {r: from_float(resample(best, rates[0], r), np.dtype(np.int16)) for r in rates}
    return versions | {"levels": levels}


def _has_treble(audio: Floats) -> bool:
    power = np.abs(np.fft.rfft(np.resize(audio, (4000, 480)) * np.hanning(480))) ** 2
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
