"""Which channels are microphones in their own right."""

from dataclasses import dataclass

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.errors import AudioError

_COPY = 1e-5  # of a channel's power, left when another is taken from it
_FAINT = 10 ** (-20 / 10)  # of the loudest channel's power
_STEADY = 0.3  # the spread of a channel's power over its mean; speech has over 1
_CHUNK_SECONDS = 0.1
_LEAST_CHUNKS = 10


@dataclass(frozen=True)
class Microphones:
    """The usable `channels` and their RMS `levels`, and the `faults` of the others."""

    channels: list[int]
    levels: Floats
    faults: list[str]

    @staticmethod
    def of(samples: Floats, rate: int) -> "Microphones":
        """Judge `(channels, samples)`."""
        centred = samples - samples.mean(axis=1, keepdims=True, dtype=np.float64)
        products = centred @ centred.T / samples.shape[1]
        power = products.diagonal()
        usable: list[int] = []
        faults = []
        for channel, own in enumerate(power):
            shared = products[channel] ** 2 > (1 - _COPY) * own * power
            if np.ptp(samples[channel]) == 0:
                faults.append(f"channel {channel + 1} is silent")
            elif originals := [other for other in usable if shared[other]]:
                faults.append(f"channel {channel + 1} is a copy of channel {originals[0] + 1}")
            elif own < _FAINT * power.max() and _is_steady(centred[channel], rate):
                faults.append(f"channel {channel + 1} holds only faint, steady noise")
            else:
                usable.append(channel)
        return Microphones(usable, np.sqrt(power[usable]).astype(np.float32), faults)

    def require(self, talkers: int) -> None:
        if len(self.channels) < talkers:
            raise AudioError(
                f"{talkers} talkers need {talkers} different microphones, but "
                f"{' and '.join(self.faults)}; {way_out(len(self.channels))}"
            )

    def pick(self, samples: Floats) -> Floats:
        """The usable channels, near unit power and with no DC offset."""
        picked = samples[self.channels]
        picked -= picked.mean(axis=1, keepdims=True)
        picked /= self.levels[:, None]
        return picked


def way_out(microphones: int) -> str:
    if microphones > 1:
        return f"ask for {microphones} sources"
    return "one microphone cannot be separated, but enhance can take its noise out"


def _is_steady(channel: Floats, rate: int) -> bool:
    size = round(_CHUNK_SECONDS * rate)
    if len(channel) < _LEAST_CHUNKS * size:
        return False
    power = channel[: len(channel) // size * size].reshape(-1, size).var(axis=1)
    return bool(power.std() < _STEADY * power.mean())
