"""Which channels are microphones in their own right."""

from dataclasses import dataclass

import numpy as np

from unhiss.dsp.samples import Doubles, Floats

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
        """Judge `(samples, channels)`."""
        centred = samples.T.astype(np.float64, order="C")
        centred -= centred.mean(axis=1, keepdims=True)
        products = centred @ centred.T / len(samples)
        power = products.diagonal()
        usable: list[int] = []
        faults = []
        for channel, own in enumerate(power):
            shared = products[channel] ** 2 > (1 - _COPY) * own * power
            if np.ptp(centred[channel]) == 0:
                faults.append(f"channel {channel + 1} is silent")
            elif originals := [other for other in usable if shared[other]]:
                faults.append(f"channel {channel + 1} is a copy of channel {originals[0] + 1}")
            elif own < _FAINT * power.max() and _is_steady(centred[channel], rate):
                faults.append(f"channel {channel + 1} holds only faint, steady noise")
            else:
                usable.append(channel)
        return Microphones(usable, np.sqrt(power[usable]).astype(np.float32), faults)

    def pick(self, samples: Floats) -> Floats:
        """The usable channels, near unit power and with no DC offset."""
        rows = samples.T[self.channels]  # NumPy is far quicker along the longer axis
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= self.levels[:, None]
        return rows.T


def at_most(samples: Floats, count: int) -> Floats:
    """That many microphones, from the first on and evenly spread, where more cost too much."""
    channels = samples.shape[1]
    return samples if channels <= count else samples[:, np.arange(count) * channels // count]


def _is_steady(channel: Doubles, rate: int) -> bool:
    size = round(_CHUNK_SECONDS * rate)
    if len(channel) < _LEAST_CHUNKS * size:
        return False
    power = channel[: len(channel) // size * size].reshape(-1, size).var(axis=1)
    return bool(power.std() < _STEADY * power.mean())
