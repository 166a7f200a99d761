"""Cutting up and joining streams of `(channels, samples)`, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from unhiss.dsp.samples import Floats, joined


def cut(stream: Iterable[Floats], size: int, overlap: int = 0) -> Iterator[Floats]:
    """Blocks `size` apart. The last takes in any rest of under half of that."""
    held, count = [], 0
    for part in stream:
        held.append(part)
        count += part.shape[1]
        if count >= size + size // 2 + overlap:
            samples = joined(held)
            while samples.shape[1] >= size + size // 2 + overlap:
                yield samples[:, : size + overlap].copy()
                samples = samples[:, size:]
            held, count = [samples], samples.shape[1]
    if count:
        yield joined(held)


def cross_faded(blocks: Iterable[Floats], overlap: int) -> Iterator[Floats]:
    """The inverse of `cut`. It fades in the middle of each overlap, as filters spoil the ends."""
    rising = np.clip(np.linspace(-1, 2, overlap, dtype=np.float32), 0, 1)
    tail = None
    for block in blocks:
        if tail is not None:
            block[:, :overlap] = tail + rising * (block[:, :overlap] - tail)
        tail = block[:, -overlap:]
        yield block[:, :-overlap]
    if tail is not None:
        yield tail


def spread(pieces: Iterable[Floats], most: int) -> list[Floats]:
    """Up to `most` of the pieces that are not silent, from all through a stream of any length."""
    kept: list[tuple[float, int, Floats]] = []
    golden = (np.sqrt(5) - 1) / 2  # its multiples fill the circle evenly, however many there are
    for number, piece in enumerate(piece for piece in pieces if np.ptp(piece, axis=1).any()):
        kept = sorted([*kept, (number * golden % 1, number, piece)])[:most]
    return [piece for _, _, piece in sorted(kept, key=lambda entry: entry[1])]
