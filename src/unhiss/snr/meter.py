"""Estimating the SNR of an array, a file or a stream, by any method."""

import math
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from unhiss.audio import Track
from unhiss.audio.streams import Progress, reported
from unhiss.dsp.clipping import clipped_places
from unhiss.dsp.samples import Doubles, Floats, as_samples, check_channels, check_rate
from unhiss.errors import AudioError, FileError, unknown_name
from unhiss.paths import PathLike
from unhiss.snr.activity import share_of, stretches
from unhiss.snr.calibration import shipped_calibration
from unhiss.snr.classifier import SnrClassifier, shipped
from unhiss.snr.classifying import ClassifierEstimator
from unhiss.snr.enhancer import EnhancerEstimator
from unhiss.snr.estimate import (
    LEAST_DB,
    MOST_DB,
    SnrEstimate,
    SnrEstimator,
    Timeline,
    TooLittleSoundError,
    decibels,
    speech_part,
)
from unhiss.snr.margins import Margins
from unhiss.snr.silence import SilenceRemover
from unhiss.snr.wada import WadaEstimator

METHODS = {
    "auto": "What the enhancer keeps against what it removes, calibrated",
    "vq": "Codebooks of LP cepstra, for white noise from -1 to 32 dB",
    "gmm": "Gaussian mixtures of LP cepstra, for white noise from -1 to 32 dB",
    "wada": "The distribution of amplitudes (Kim and Stern 2008)",
}
LEAST_SECONDS = 0.5
_CHUNK_SECONDS = 4
_CLIPPING_DB = 20.0  # added to each side of the interval, times the root of the clipped share


class SnrMeter:
    """Estimates the SNR of a stream of any length, in bounded memory.

    Give `add` each block of audio, then call `finish` once. Block sizes never change the result.
    """

    def __init__(
        self, rate: int, channels: int = 1, *, method: str | SnrClassifier | SnrEstimator = "auto"
    ) -> None:
        self.rate, self.channels = check_rate(rate), check_channels(channels)
        self._estimator = _start(method, self.rate, self.channels)
        self._silence = SilenceRemover(self.rate, self.channels)
        self._chunk = _CHUNK_SECONDS * self.rate
        self._held: list[Floats] = []
        self._given = self._waiting = self._heard = self._clipped = 0  # samples
        self._offset, self._energy = np.zeros((self.channels, 1)), 0.0
        self._is_finished = False

    def add(self, block: ArrayLike) -> None:
        """Take `(samples,)` or `(samples, channels)`, float or integer PCM."""
        self._check_open()
        samples = as_samples(block, self.channels)[0]
        self._given += len(samples)
        for start in range(0, len(samples), self._chunk):
            self._held.append(self._silence.process(samples[start : start + self._chunk].T))
            self._waiting += self._held[-1].shape[1]
            if self._waiting >= 1.5 * self._chunk:  # so that the last chunk is never a scrap
                chunk, rest = np.split(np.hstack(self._held), [self._chunk], axis=1)
                self._held, self._waiting = [rest], rest.shape[1]
                self._hear(chunk)
            elif not self._held[-1].size:
                self._held.pop()

    def finish(self) -> SnrEstimate:
        self._check_open()
        rest = np.hstack([*self._held, self._silence.flush()])
        self._check_length(self._heard + rest.shape[1])
        self._is_finished = True
        self._hear(rest)
        reading, clipped = self._estimator.reading(), self._clipped / (self._heard * self.channels)
        # Clipping takes more from the speech than from the noise, and adds noise of its own.
        doubt = _CLIPPING_DB * math.sqrt(clipped)
        bounds = reading.db, reading.low - doubt, reading.high + doubt
        db, low, high = np.clip(bounds, LEAST_DB, MOST_DB).tolist()
        power = self._energy / (self._heard * self.channels)
        speech, noise = (decibels(power * speech_part(sign * db)) for sign in (1, -1))
        if (timeline := reading.timeline) is not None:
            times = self._original_times(timeline.seconds)
            timeline = Timeline(times, timeline.speech_dbfs + speech, timeline.noise_dbfs + noise)
        seconds, spoken, share = self._given / self.rate, None, None
        if reading.spoken is not None:
            spoken = stretches(self._original_times(reading.spoken), seconds, reading.clarity_db)
            share = share_of(spoken, seconds)
        return SnrEstimate(db, low, high, speech, noise, share, clipped, seconds, timeline, spoken)

    def _original_times(self, seconds: Doubles) -> Doubles:
        return self._silence.original_places(seconds * self.rate) / self.rate

    def _hear(self, chunk: Floats) -> None:
        self._clipped += sum(len(clipped_places(samples)) for samples in chunk)
        self._heard += chunk.shape[1]
        mean = chunk.mean(axis=1, keepdims=True)
        self._offset += (mean - self._offset) * (chunk.shape[1] / self._heard)
        centred = chunk - self._offset.astype(np.float32)
        self._energy += float(np.vdot(centred, centred))
        self._estimator.add(centred)

    def _check_open(self) -> None:
        if self._is_finished:
            raise AudioError("this meter has finished; start a new one for more audio")

    def _check_length(self, heard: int) -> None:
        need = f"an SNR needs at least {LEAST_SECONDS} s of sound"
        if self._given < LEAST_SECONDS * self.rate:
            raise TooLittleSoundError(
                f"the audio is too short, at {self._given / self.rate:.3g} s; {need}"
            )
        if heard < LEAST_SECONDS * self.rate:
            apart = f" apart from {heard / self.rate:.3g} s" if heard else ""
            raise TooLittleSoundError(f"the audio is silent{apart}; {need}")


def estimate_snr(
    audio: ArrayLike, rate: int, *, method: str | SnrClassifier = "auto"
) -> SnrEstimate:
    """Speech energy over noise energy in `audio`, with a 90 % interval and no clean reference.

    Digital silence, a DC offset and the level make no difference. Under half a second of sound is
    an error.

    Args:
        audio: `(samples,)`, `(samples, channels)` or `(channels, samples)`, float or integer PCM.
        rate: In hertz.
        method: `auto`, `vq`, `gmm`, `wada` or a classifier of your own.

    >>> hiss = np.random.default_rng(0).normal(0, 0.1, 32_000)
    >>> estimate_snr(hiss, 16_000).db < -10
    True
    """
    samples = as_samples(audio)[0]
    meter = SnrMeter(rate, samples.shape[1], method=method)
    meter.add(samples)
    return meter.finish()


def estimate_snr_file(
    source: PathLike | BinaryIO,
    *,
    method: str | SnrClassifier = "auto",
    track: Track = None,
    progress: Progress | None = None,
) -> SnrEstimate:
    """`estimate_snr` for an audio or video file of any length, in bounded memory.

    `track` is the sound track, counted from 1. `progress` is given the seconds done and in all.
    """
    from unhiss.audio import Reader

    with Reader(source, track=track) as reader:
        try:
            meter = SnrMeter(reader.rate, reader.channels, method=method)
            for block in reported(reader.blocks(), reader.rate, reader.seconds, progress):
                meter.add(block)
            return meter.finish()
        except AudioError as error:
            raise FileError(f"{reader.name}: {error}") from error


def check_method(method: object) -> None:
    if not isinstance(method, SnrClassifier) and not (
        isinstance(method, str) and method in METHODS
    ):
        raise unknown_name("method", method, METHODS)


def _start(method: str | SnrClassifier | SnrEstimator, rate: int, channels: int) -> SnrEstimator:
    if isinstance(method, SnrEstimator):
        return method
    check_method(method)
    if method == "auto":
        return EnhancerEstimator(rate, channels, shipped_calibration().correct)
    if method == "wada":
        return WadaEstimator(channels, Margins(*shipped_calibration().wada_margins))
    return ClassifierEstimator(shipped(method) if isinstance(method, str) else method, rate)
