"""Find and remove a constant delay between a reference and its processed version."""

import warnings

import numpy as np

from unhiss.dsp.samples import Doubles
from unhiss.measures.signals import Signal, energy, energy_envelope, peak

MAX_DELAY_SECONDS = 1.25
_EXCERPT_SECONDS = 20
_FADE_SECONDS = 0.01
_NEARBY_SECONDS = 0.05
_MAIN_LOBE_SECONDS = 0.005
_EMPTY_BAND = 1e-3  # of the mean cross-spectrum
# In standard deviations of the correlation around the lag in question:
_CERTAIN = 12  # unrelated talkers reach about 9
_CLEARLY_BETTER = 4


class DelayWarning(UserWarning):
    """A delay was removed before scoring. `samples` is negative for an early signal."""

    def __init__(self, samples: int, rate: int) -> None:
        super().__init__(samples, rate)
        self.samples = samples
        self.seconds = samples / rate

    def __str__(self) -> str:
        return (
            f"the processed signal is {abs(self.samples)} samples "
            f"({1000 * abs(self.seconds):.1f} ms) {'late' if self.samples > 0 else 'early'}; "
            "this delay was removed before scoring"
        )


class LengthWarning(UserWarning):
    """The signals differ in length by more than a delay explains; only the overlap was scored."""


def warn_of_lengths(clean: Signal, processed: Signal, rate: int) -> None:
    """Warn if so much of one signal will be cut that the other may be incomplete."""
    if abs(len(clean) - len(processed)) > MAX_DELAY_SECONDS * rate:
        lengths = (
            f"the reference lasts {len(clean) / rate:.2f} s and the processed signal "
            f"{len(processed) / rate:.2f} s; only their overlap was scored"
        )
        warnings.warn(LengthWarning(lengths), stacklevel=3)


def remove_delay(clean: Signal, processed: Signal, rate: int) -> tuple[Signal, Signal]:
    """Two `(samples, channels)` signals from where they start together, warning of a delay."""
    loudest = np.argmax([energy(channel) for channel in clean.T])
    if delay := find_delay(clean[:, loudest], processed[:, loudest], rate):
        warnings.warn(DelayWarning(delay, rate), stacklevel=3)
    return clean[max(-delay, 0) :], processed[max(delay, 0) :]


def find_delay(clean: Signal, processed: Signal, rate: int) -> int:
    """By how many samples `processed` is late; 0 unless the evidence is beyond doubt."""
    reach = round(MAX_DELAY_SECONDS * rate)
    start = _loudest_excerpt(clean[: len(processed)], rate)
    excerpt = slice(start, start + _EXCERPT_SECONDS * rate)
    match = _phase_correlation(clean[excerpt], processed[excerpt], rate, reach)

    def spread(index: int) -> float:
        # Speech comes in bursts, so chance matches are stronger at some lags than at others.
        nearby = round(_NEARBY_SECONDS * rate)
        return 1.48 * float(np.median(match[max(index - nearby, 0) : index + nearby]))

    best = int(np.argmax(match))
    delay, chance = best - reach, max(spread(best), 1.48 * float(np.median(match)))
    if match[best] <= max(_CERTAIN * chance, match[reach] + _CLEARLY_BETTER * chance):
        return 0
    # A signal that is there on time is not late, however loud its echo or its repetition.
    on_time = match[reach] > max(_CERTAIN * spread(reach), 0.1 * match[best])
    return 0 if on_time and abs(delay) > _MAIN_LOBE_SECONDS * rate else delay


def _loudest_excerpt(clean: Signal, rate: int) -> int:
    if len(clean) <= _EXCERPT_SECONDS * rate:
        return 0
    levels = np.sqrt(energy_envelope(clean, rate))
    return rate * int(np.argmax(np.convolve(levels, np.ones(_EXCERPT_SECONDS), mode="valid")))


def _phase_correlation(clean: Signal, processed: Signal, rate: int, reach: int) -> Doubles:
    """|GCC-PHAT| at lags −reach…reach. Whitening stops pitch and hum from posing as a delay."""
    from scipy import fft

    size = fft.next_fast_len(max(len(clean), len(processed), reach) + reach + 1, real=True)
    cross = fft.rfft(_faded(clean, rate), size).conj() * fft.rfft(_faded(processed, rate), size)
    magnitude = np.abs(cross)
    cross /= magnitude + (_EMPTY_BAND * magnitude.mean() or 1)
    correlation = fft.irfft(cross, size)
    return np.abs(np.concatenate([correlation[-reach:], correlation[: reach + 1]]))


def _faded(signal: Signal, rate: int) -> Signal:
    """At unit level, without DC, and with soft ends: two hard cuts would match each other."""
    centred = signal - signal.mean()
    faded = (centred / (peak(centred) or 1)).astype(np.float32)
    fade = np.sin(np.linspace(0, np.pi / 2, round(_FADE_SECONDS * rate))) ** 2
    faded[: len(fade)] *= fade
    faded[-len(fade) :] *= fade[::-1]
    return faded
