"""Excerpts of a recording that hold every talker, however little they say and however late."""

import itertools
from collections.abc import Iterable

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation import signatures
from unhiss.separation.microphones import at_most
from unhiss.separation.signatures import Signatures

PIECE_SECONDS = 1.5

_KEPT, _BATCH = 56, 24
_ALIKE = f32(0.1)  # the distance at which one piece stands in for another by a third


def most_diverse(pieces: Iterable[Floats], rate: int) -> Floats:
    """All of a short recording. Of a long one, the pieces that others can least stand in for."""
    stream = iter(pieces)
    kept = list(itertools.islice(stream, _KEPT))
    known: list[Signatures] = []
    while batch := list(itertools.islice(stream, _BATCH)):
        kept += batch
        known += [_signature(piece, rate) for piece in kept[len(known) :]]
        together = Signatures(*(np.concatenate(part, -1) for part in zip(*known, strict=True)))
        chosen = _least_redundant(together)
        kept, known = [kept[n] for n in chosen], [known[n] for n in chosen]
    return np.concatenate(kept)


def _signature(piece: Floats, rate: int) -> Signatures:
    framing = signatures.framing_of(signatures.FRAME_SECONDS, rate)
    features = signatures.features_of(at_most(piece, signatures.MICROPHONES), framing)
    return signatures.of_frames(features, np.ones((1, features.saliency.shape[1]), np.float32))


def _least_redundant(pieces: Signatures) -> list[int]:
    """A piece with little sound in it is near to all others, and so is the first to go."""
    evidence = pieces.saliency.sum(axis=1).min(axis=0) + f32(1e-3)
    likeness = np.exp(-signatures.distances(pieces) / _ALIKE)
    chosen = list(range(len(evidence)))
    while len(chosen) > _KEPT:
        redundancy = likeness[np.ix_(chosen, chosen)] @ evidence[chosen] / evidence[chosen]
        del chosen[int(redundancy.argmax())]
    return chosen
