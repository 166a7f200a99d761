"""`mix` for files of any length."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unhiss import audio
from unhiss.audio.formats import each_track, named_format
from unhiss.audio.resampling import resampled
from unhiss.dsp.samples import Floats
from unhiss.errors import AudioError, FileError
from unhiss.measures.mixing import check_heard, check_snr, noise_gain
from unhiss.measures.signals import Signal, energy, match_channels, peak
from unhiss.paths import check_replaceable

if TYPE_CHECKING:
    from unhiss.audio import Recording, Written

_MOST_HELD = 2**22  # samples of a noise that is looped from memory, and not read again
_LEAST_LOOP = 2**15


def mix_files(
    speech: Path, noise: Path, target: Path, snr_db: float, track: audio.Track, overwrite: bool
) -> "Written":
    """`track` is that of `speech`. WAV gets floats; another format is turned down if need be."""
    check_snr(snr_db)
    check_replaceable(target, overwrite)
    keeps_floats = named_format(target).muxer in ("wav", "w64")
    tracks = each_track(track)
    notes: list[str] = []

    def start(rate: int, channels: int) -> _Mixer:
        with audio.Recording(clean.path, next(tracks)) as own:
            gain, level = _gain(own, added, snr_db), 1.0
            if not keeps_floats:
                level = max(level, *map(peak, map(_Mixer(added, rate, gain).process, own.blocks())))
        if level > 1:
            lowered_db = 20 * np.log10(level)
            notes.append(f"Lowered by {lowered_db:.1f} dB, as clipping would change the SNR.")
        return _Mixer(added, rate, gain, level)

    try:
        with audio.Recording(speech, track) as clean, audio.Recording(noise) as added:
            written = audio.rewrite(
                clean.path, target, start, track=track, dtype=np.float32, overwrite=overwrite,
                made_from=[noise],
            )  # fmt: skip
    except AudioError as error:
        raise FileError(f"{speech} with {noise}: {error}") from error
    return replace(written, notes=(*written.notes, *notes))


class _Mixer:
    """Adds `gain` times the noise, looped, and divides the sum by `level`."""

    def __init__(self, noise: "Recording", rate: int, gain: float = 1, level: float = 1) -> None:
        self._coming, self._gain, self._level = _looped(noise, rate), gain, level
        self._held: Floats = np.zeros((0, noise.channels), np.float32)

    def noise_for(self, speech: Floats) -> Signal:
        while len(self._held) < len(speech):
            self._held = np.concatenate([self._held, next(self._coming)])
        noise, self._held = np.split(self._held, [len(speech)])
        return match_channels(noise, "the noise", speech, "the speech")

    def process(self, block: Floats) -> Floats:
        noisy = (block + self.noise_for(block) * self._gain) / self._level
        return noisy.astype(np.float32, copy=False)

    def flush(self) -> Floats:
        return self._held[:0]


def _gain(speech: "Recording", noise: "Recording", snr_db: float) -> float:
    mixer, energies = _Mixer(noise, speech.rate), [0.0, 0.0]
    extremes: list[Signal] = [np.zeros((0, speech.channels), np.float32)] * 2
    for block in speech.blocks():
        for index, signal in enumerate((block, mixer.noise_for(block))):
            energies[index] += energy(signal)
            seen = np.concatenate([extremes[index], signal])
            extremes[index] = np.stack([seen.min(axis=0), seen.max(axis=0)])
    check_heard(extremes[0], "speech")
    check_heard(extremes[1], "noise")
    return noise_gain(energies[0], energies[1], snr_db)


def _looped(noise: "Recording", rate: int) -> Iterator[Floats]:
    while True:
        held: list[Floats] = []
        size = 0
        for block in resampled(noise.blocks(), noise.rate, rate, noise.channels):
            size += block.size
            held = [*held, block] if size <= _MOST_HELD else []
            yield block
        if size <= _MOST_HELD:
            whole = np.concatenate([np.zeros((0, noise.channels), np.float32), *held])
            check_heard(whole, "noise")
            yield from itertools.repeat(np.tile(whole, (1 + _LEAST_LOOP // len(whole), 1)))
