"""The method `auto`: the energy that the enhancer keeps, against what it removes."""

from collections.abc import Callable

import numpy as np

from unhiss.dsp.samples import Doubles, Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.enhancement.estimators import unmuted
from unhiss.enhancement.learned import ASSESSMENT
from unhiss.network.design import ASSESSMENTS
from unhiss.snr.cues import Evidence, weigh
from unhiss.snr.estimate import Reading, Timeline, TooLittleSoundError
from unhiss.stages import Frame

_STRETCH_SECONDS = 4.0
_STEP_SECONDS = 0.5
_SPEECH_LOGIT = 1  # over 0, since margins and short pauses are added to what it finds
_DEPTH = 1e-6  # of the timeline, under each level's mean


class EnhancerEstimator:
    """`correct` turns the cues of a whole recording into its SNR and interval."""

    def __init__(
        self, rate: int, channels: int, correct: Callable[[Doubles], tuple[float, float, float]]
    ) -> None:
        method, self._correct = find_method("auto"), correct
        findings = ("power", "gain", ASSESSMENT)
        denoiser = Denoiser(method, rate, channels, dereverb=False, link=True, findings=findings)
        self._stream, stft = denoiser.in_one_piece(), method.frames.stft(rate)
        self._frame = Frame.blank(rate, stft.size, stft.hop)
        # Parseval's theorem, for half the spectrum through a sine window of unit sum.
        self._energy_scale = 2 * stft.hop * 8 / np.pi**2
        self._sums, self._energy = np.zeros(len(Evidence._fields)), 0.0
        self._frames = self._heard_frames = 0
        self._spoken: list[Doubles] = []  # the times of the frames with speech
        self._clarities: list[Floats] = []  # and the room's in each
        self.clarity_db = np.inf  # their median, after a `reading`
        self._found = np.zeros((0, len(findings), len(self._frame.power)), np.float32)
        self._steps: list[Doubles] = []  # the mean time, speech and noise of each

    def add(self, chunk: Floats) -> None:
        self._energy += float(np.vdot(chunk, chunk))
        self._take(self._stream.process(chunk.T))

    def reading(self) -> Reading:
        self._take(self._stream.flush())
        self._observe(self._found)
        if not self._heard_frames:
            raise TooLittleSoundError("the audio is as good as silent; an SNR needs some sound")
        hop = self._frame.hop_seconds
        spoken = np.concatenate(self._spoken)
        evidence = Evidence(*self._sums * self._energy_scale)
        cues = evidence.cues(
            self._energy, self._heard_frames * hop, len(spoken) / self._heard_frames
        )
        seconds, *energies = np.hstack(self._steps)
        levels = (10 * np.log10(part / (part.mean() + 1e-300) + _DEPTH) for part in energies)
        if len(spoken):
            self.clarity_db = 10 * float(np.median(np.concatenate(self._clarities)))
        return Reading(*self._correct(cues), spoken, Timeline(seconds, *levels), self.clarity_db)

    def _take(self, found: Floats) -> None:
        self._found = np.concatenate([self._found, found[:, 0]]) if len(found) else self._found
        stretch = self._frame.hops(_STRETCH_SECONDS)
        while len(self._found) >= 1.5 * stretch:  # so that the last is never a scrap
            self._observe(self._found[:stretch])
            self._found = self._found[stretch:]

    def _observe(self, found: Floats) -> None:
        times = (self._frames + np.arange(len(found)) + 0.5) * self._frame.hop_seconds
        self._frames += len(found)
        is_muted = found[:, 0, 0] == 0
        if is_muted.all():
            return
        times, (power, gains, assessed) = times[~is_muted], unmuted(found, is_muted).swapaxes(0, 1)
        evidence, (speech, noise) = weigh(power.copy(), gains.copy())
        self._sums += evidence
        self._heard_frames += len(power)

        logits, clarities = assessed[:, :ASSESSMENTS].T
        self._spoken.append(times[logits > _SPEECH_LOGIT])
        self._clarities.append(clarities[logits > _SPEECH_LOGIT])

        count = max(round(len(power) / self._frame.hops(_STEP_SECONDS)), 1)
        edges = np.arange(count + 1) * len(power) // count
        rows = [times, speech, noise]
        self._steps.append(np.add.reduceat(rows, edges[:-1], axis=1) / np.diff(edges))
