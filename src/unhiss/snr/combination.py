"""Models of several kinds of feature, side by side."""

from dataclasses import dataclass

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.snr.codebook import Codebook
from unhiss.snr.mixture import Mixture


@dataclass(frozen=True)
class Combination:
    """Each of `parts` is a stack of models, and scores its own share of the rows of features."""

    parts: tuple[Codebook | Mixture, ...]

    def score(self, features: Floats) -> Floats:
        """`(parts, models)`."""
        shares = zip(self.parts, np.split(features, len(self.parts)), strict=True)
        return np.stack([part.score(share) for part, share in shares])

    def _asdict(self) -> dict[str, Floats]:
        """The arrays of one part, with a first axis for the parts."""
        stacks = map(np.stack, zip(*self.parts, strict=True))
        return dict(zip(self.parts[0]._fields, stacks, strict=True))
