"""The method `auto`: the energy that the enhancer keeps, against what it removes."""

from collections.abc import Callable

import numpy as np

from unhiss.dsp.samples import Doubles, Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.errors import AudioError
from unhiss.snr.cues import Evidence, weigh
from unhiss.snr.estimate import Reading, Timeline
from unhiss.stages import Frame

_STRETCH_SECONDS = 4.0
_STEP_SECONDS = 0.5
_HANGOVER_SECONDS = 0.2  # as in ITU-T P.56: a shorter pause is part of the speech
_AUDIBLE = 0.25  # of the noise: a frame with more speech than this has speech
_DEPTH = 1e-6  # of the timeline, under each level's mean


class EnhancerTally:
    """`correct` turns the cues of a whole recording into its SNR and interval."""

    def __init__(
        self, rate: int, channels: int, correct: Callable[[Doubles], tuple[float, float, float]]
    ) -> None:
        method, self._correct = find_method("auto"), correct
        findings = ("power", "gain")
        denoiser = Denoiser(method, rate, channels, dereverb=False, link=True, findings=findings)
        self._stream, stft = denoiser.in_one_piece(), method.frames.stft(rate)
        self._frame = Frame.blank(rate, stft.size, stft.hop)
        # Parseval's theorem, for half the spectrum through a sine window of unit sum.
        self._energy_scale = 2 * stft.hop * 8 / np.pi**2
        self._sums, self._energy = np.zeros(len(Evidence._fields)), 0.0
        self._frames = self._heard_frames = self._speech_frames = 0
        self._last_speech = -np.inf
        self._found = np.zeros((0, len(findings), len(self._frame.power)), np.float32)
        self._steps: list[Doubles] = []  # the mean time, speech and noise of each

    def add(self, chunk: Floats) -> None:
        self._energy += float(np.vdot(chunk, chunk))
        self._take(self._stream.process(chunk.T))

    def reading(self) -> Reading:
        self._take(self._stream.flush())
        self._observe(self._found)
        if not self._heard_frames:
            raise AudioError("the audio is as good as silent; an SNR needs some sound")
        hop = self._frame.hop_seconds
        share = self._speech_frames / self._heard_frames
        evidence = Evidence(*self._sums * self._energy_scale)
        cues = evidence.cues(self._energy, self._heard_frames * hop, share)
        seconds, *energies = np.hstack(self._steps)
        levels = (10 * np.log10(part / (part.mean() + 1e-300) + _DEPTH) for part in energies)
        return Reading(*self._correct(cues), self._speech_frames * hop, Timeline(seconds, *levels))

    def _take(self, found: Floats) -> None:
        self._found = np.concatenate([self._found, found[:, 0]]) if len(found) else self._found
        stretch = self._frame.hops(_STRETCH_SECONDS)
        while len(self._found) >= 1.5 * stretch:  # so that the last is never a scrap
            self._observe(self._found[:stretch])
            self._found = self._found[stretch:]

    def _observe(self, found: Floats) -> None:
        power, gains = found[:, 0], found[:, 1]
        numbers = self._frames + np.arange(len(power))
        self._frames += len(power)
        is_heard = power[:, 0] > 0  # a muted frame is skipped
        numbers, power, gains = numbers[is_heard], power[is_heard], gains[is_heard]
        if not len(power):
            return
        evidence, (speech, noise) = weigh(power, gains)
        self._sums += evidence
        self._heard_frames += len(power)

        spoken = np.where(speech > _AUDIBLE * noise, numbers, self._last_speech)
        latest = np.maximum.accumulate(spoken)
        self._last_speech = latest[-1]
        self._speech_frames += int(np.sum(numbers - latest <= self._frame.hops(_HANGOVER_SECONDS)))

        count = max(round(len(power) / self._frame.hops(_STEP_SECONDS)), 1)
        edges = np.arange(count + 1) * len(power) // count
        rows = [numbers * self._frame.hop_seconds, speech, noise]
        self._steps.append(np.add.reduceat(rows, edges[:-1], axis=1) / np.diff(edges))
