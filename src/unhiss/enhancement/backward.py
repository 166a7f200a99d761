"""Holding frames back, so that the network's backward pass has a future to start from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.network.inference import Answer, LiveFeatures, run_backward
from unhiss.network.passes import Pass
from unhiss.network.weights import Weights

MOST_HELD_FRAMES = 2560  # more than a piece of a recording
_LEAST_FUTURE_FRAMES = 64


class Heard(NamedTuple):
    """Frames that the live pass has heard. All but the first two lack the muted ones."""

    spectra: Spectra
    muted: NDArray[np.bool_]
    tracked: Floats  # (frames, arrays, bins), from the noise tracker
    low: Spectra  # the filtered bins and one more, with room for a frame more at each end
    forward: Answer
    features: LiveFeatures


class BackwardPass:
    """Gives back each batch with its answer, at the end or when it can hold no more."""

    def __init__(self, weights: Weights, keeps_room: bool) -> None:
        self._weights, self._keeps_room = weights, keeps_room
        self._held: list[Heard] = []
        self._frames = 0

    def space(self) -> int:
        """The most frames in the next batch: none may straddle the start of those that stay."""
        free = MOST_HELD_FRAMES - self._frames
        return free if free <= _LEAST_FUTURE_FRAMES else free - _LEAST_FUTURE_FRAMES

    def add(self, batch: Heard) -> Iterator[tuple[Heard, Answer]]:
        self._held.append(batch)
        self._frames += len(batch.muted)
        if self._frames == MOST_HELD_FRAMES:
            yield from self.release(kept=_LEAST_FUTURE_FRAMES)

    def release(self, kept: int = 0) -> Iterator[tuple[Heard, Answer]]:
        """Run backward over all that is held, and give out all but the last `kept` frames."""
        network = Pass.start(self._weights, "backward", self._keeps_room)
        answers, following = [], None
        for batch in reversed(self._held):
            if following:  # if it is all muted, it hands on the frame that it was just given
                batch.low[-1] = following.low[1]
                batch.features.phases[-1] = following.features.phases[0]
            following = batch
            answers.append(run_backward(network, batch.forward, batch.features))
        while self._frames > kept:
            batch = self._held.pop(0)
            self._frames -= len(batch.muted)
            yield batch, answers.pop()
