"""What the enhancer's gains G say about the speech and the noise in power P."""

from typing import NamedTuple

import numpy as np

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Doubles, Floats

_LEAST_SHARE = 1e-6
_VOICE_IN_MEANS = 0.01  # the most that a low voice loses with the frames' means
_RUMBLE_BINS = 3  # under 80 Hz


class Evidence(NamedTuple):
    """Sums over a stretch of frames. They add, so a long recording reads like a short one."""

    total: float
    # Estimates of the speech energy, from generous to strict: Σ GⁿP.
    speech_1: float
    speech_2: float
    speech_4: float
    # Estimates of the noise energy: Σ (1 − G)ⁿP, then three that take it to be steady.
    noise_1: float
    noise_2: float
    noise_4: float
    between_speech: float  # each bin's mean where G is low
    quietest: float  # the 10th percentile of the frames
    quiet: float  # the 30th
    # What tells those estimates' errors apart, each weighted by `noise_2`.
    noise_crest: float
    noise_unevenness: float
    rumble: float
    overlap: float  # of the spectra of speech and noise
    crest: float  # weighted by `total`

    def cues(self, energy: float, seconds: float, speech_share: float) -> Doubles:
        """The calibration's input. The first is the uncalibrated SNR, in bels.

        `energy` is that of the samples. What the spectra lack of it is rumble too slow for a
        frame, and so noise.
        """
        too_slow = max((1 - _VOICE_IN_MEANS) * energy - self.total, 0)
        kept = [self.speech_1, self.speech_2, self.speech_4]
        removed = [self.noise_1, self.noise_2, self.noise_4]
        steady = [self.between_speech, self.quietest, self.quiet]
        energies = np.array(kept), np.array(removed + steady) + too_slow
        speech, noise = (np.log10(part / energy + _LEAST_SHARE) for part in energies)
        raw = (speech[:2] - noise[:2]).mean()
        rumbles = np.array(
            [self.rumble / self.noise_2, np.sqrt(too_slow / (too_slow + self.noise_2))]
        )
        return np.hstack(
            [
                raw,
                np.maximum([raw - 2, -0.5 - raw], 0),  # how far above 20 dB, or under −5
                np.delete(speech, 1) - speech[1],
                np.delete(noise, 1) - noise[1],
                np.array([self.noise_crest, self.noise_unevenness, self.overlap]) / self.noise_2,
                rumbles,
                rumbles * max(raw - 1, 0),  # only faint rumble is easily mistaken for the voice's
                self.crest / self.total,
                speech_share,
                np.log10(seconds),
            ]
        )


def weigh(power: Floats, gains: Floats) -> tuple[Evidence, Doubles]:
    """The evidence in `(frames, bins)`, and the `(2, frames)` energy of speech and of noise."""
    by_frame = np.zeros((6, power.shape[0]), np.float32)
    by_bin = np.zeros((4, power.shape[1]), np.float32)
    _add_up(power, gains, by_frame, *by_bin)
    least = 1e-12 * float(by_frame[0].max())
    both, speech_1, speech, speech_4, noise_1, noise = by_frame.astype(float) + least
    speech_spectrum, noise_spectrum, surely_noise, sureness = by_bin.astype(float)
    steady = surely_noise / (sureness + 1e-3)
    quietest, quiet = np.sort(both)[[len(both) // 10, 3 * len(both) // 10]] * len(both)
    removed = noise.sum()
    evidence = Evidence(
        total=both.sum(),
        speech_1=speech_1.sum(),
        speech_2=speech.sum(),
        speech_4=speech_4.sum(),
        noise_1=noise_1.sum(),
        noise_2=removed,
        noise_4=surely_noise.sum(),
        between_speech=steady.sum() * len(power),
        quietest=quietest,
        quiet=quiet,
        noise_crest=removed * _log_crest(noise),
        noise_unevenness=removed * (np.log10(noise.mean()) - np.log10(noise).mean()),
        rumble=np.sqrt(removed * noise_spectrum[:_RUMBLE_BINS].sum()),
        overlap=np.sqrt(removed / speech.sum() * speech_spectrum * noise_spectrum).sum(),
        crest=both.sum() * _log_crest(both),
    )
    # Under speech the noise cannot be seen, and is taken to be as it was between.
    return evidence, np.array([speech, noise + gains @ steady.astype(np.float32)])


@kernel
def _add_up(
    power: Floats,
    gains: Floats,
    by_frame: Floats,
    speech_spectrum: Floats,
    noise_spectrum: Floats,
    surely_noise: Floats,
    sureness: Floats,
) -> None:
    for t in range(len(power)):
        both = speech_1 = speech_2 = speech_4 = noise_1 = noise_2 = 0.0
        for k in range(power.shape[1]):
            heard, gain, loss = power[t, k], gains[t, k], 1.0 - gains[t, k]
            kept, removed = gain * gain * heard, loss * loss * heard
            both += heard
            speech_1 += gain * heard
            speech_2 += kept
            speech_4 += gain * gain * kept
            noise_1 += loss * heard
            noise_2 += removed
            speech_spectrum[k] += kept
            noise_spectrum[k] += removed
            surely_noise[k] += loss * loss * removed
            sureness[k] += loss * loss * loss * loss
        by_frame[0, t], by_frame[1, t], by_frame[2, t] = both, speech_1, speech_2
        by_frame[3, t], by_frame[4, t], by_frame[5, t] = speech_4, noise_1, noise_2


def _log_crest(energies: Doubles) -> float:
    return float(np.log10(len(energies) * (energies @ energies) / energies.sum() ** 2))
