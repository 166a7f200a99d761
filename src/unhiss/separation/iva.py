"""Independent vector analysis as published: one prior, one update rule, one framing."""

import itertools
from dataclasses import dataclass
from typing import Annotated, Literal

from unhiss.dsp.samples import Floats
from unhiss.separation.demixer import Demixer
from unhiss.separation.framing import Framing
from unhiss.separation.initialisation import initial_demixing
from unhiss.separation.priors import Laplace, Prior
from unhiss.separation.updates import Pairwise, Update
from unhiss.stages.frames import Frames
from unhiss.stages.settings import Count, Fraction, Range, Settings


@dataclass(frozen=True)
class Fitting(Settings):
    """A way to find demixing matrices. Samples are `(samples, microphones)` of unit power."""

    def fit(self, samples: Floats, rate: int, talkers: int) -> Demixer:
        raise NotImplementedError


@dataclass(frozen=True)
class Iva(Fitting):
    """Runs for `iterations`, or until the gradient is under `tolerance`.

    It can `start` from W = I or from clusters of frames, which more often ends with all bins in one
    order. Each frame is padded to `padding` times its length for the transform.
    """

    prior: Prior = Laplace()
    update: Update = Pairwise()
    frames: Frames = Frames(seconds=0.256, overlap=0.75)
    padding: Annotated[int, Range(1, 4)] = 1
    start: Literal["clusters", "identity"] = "clusters"
    iterations: Count = 50
    tolerance: Fraction = 0.003

    def framing(self, rate: int) -> Framing:
        size, hop = self.frames.size_and_hop(rate)
        return Framing(rate, hop, size // hop, self.frames.window, self.padding)

    def fit(self, samples: Floats, rate: int, talkers: int) -> Demixer:
        start = initial_demixing(samples, rate, talkers)[0] if self.start == "clusters" else None
        demixer = Demixer(samples, self.framing(rate), talkers, start)
        for variance, band in itertools.islice(self.prior.variances(demixer), self.iterations):
            demixer.expect(variance, band)
            if self.update.improve(demixer) < self.tolerance:
                break
        return demixer
