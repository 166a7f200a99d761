"""Vector quantisation by the algorithm of Linde, Buzo and Gray (1980)."""

from typing import NamedTuple, Self

import numpy as np

from unhiss.dsp.samples import Floats

_SPLIT = 0.01  # δ, in standard deviations
_TOLERANCE = 1e-3  # η
_MOST_PASSES = 100


class Codebook(NamedTuple):
    """`(size, order)` codewords, or `(models, size, order)` for a stack of codebooks."""

    codewords: Floats

    @classmethod
    def fit(cls, features: Floats, size: int) -> Self:
        """Split the centroid of `(order, frames)` features until there are `size` codewords."""
        nudge = _SPLIT * features.std(axis=1)
        book = cls(features.mean(axis=1)[None])
        while len(book.codewords) < size:
            split, kept = np.split(book.codewords, [size - len(book.codewords)])
            book = cls(np.vstack([split + nudge, split - nudge, kept])).refit(features)
        return book

    def refit(self, features: Floats) -> Self:
        """Lloyd's iteration, from these codewords."""
        book, last, size = self, np.inf, len(self.codewords)
        for _ in range(_MOST_PASSES):
            cells = book.nearest(features)
            errors = np.square(features.T - book.codewords[cells]).sum(axis=1)
            counts = np.bincount(cells, minlength=size)
            sums = np.column_stack([np.bincount(cells, row, size) for row in features])
            codewords = (sums / np.maximum(counts, 1)[:, None]).astype(np.float32)
            if not counts.all():  # an empty cell takes a share of the worst one
                worst = np.bincount(cells, errors).argmax()
                codewords[counts == 0] = codewords[worst] + _SPLIT * features.std(axis=1)
            book = type(self)(codewords)
            if errors.mean() >= (1 - _TOLERANCE) * last and counts.all():
                break
            last = errors.mean()
        return book

    def nearest(self, features: Floats) -> np.ndarray:
        """The index of each frame's codeword."""
        return (_with_ones(features).T @ self._weights().T).argmin(axis=1)

    def score(self, features: Floats) -> Floats:
        """Minus each codebook's distortion, summed over frames."""
        least = (self._weights() @ _with_ones(features)).min(axis=-2)
        return -(least + np.square(features).sum(axis=0)).sum(axis=-1)

    def _weights(self) -> Floats:
        """|x − c|² − |x|² is linear in (x, 1), so one product gives every distance."""
        norms = np.square(self.codewords).sum(axis=-1, keepdims=True)
        return np.concatenate([-2 * self.codewords, norms], axis=-1)


def _with_ones(features: Floats) -> Floats:
    return np.vstack([features, np.ones_like(features[0])])
