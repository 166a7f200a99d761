"""Pieces of a stream of `(samples, channels)`, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from unhiss.dsp.samples import Floats


def cut(stream: Iterable[Floats], size: int) -> Iterator[Floats]:
    """Pieces of `size`. The last takes in any rest of under half of that."""
    held, count = [], 0
    for part in stream:
        held.append(part)
        count += len(part)
        if count >= size + size // 2:
            samples = np.concatenate(held)
            while len(samples) >= size + size // 2:
                yield samples[:size].copy()
                samples = samples[size:]
            held, count = [samples], len(samples)
    if count:
        yield np.concatenate(held)


def sample_evenly(pieces: Iterable[Floats], most: int) -> tuple[list[Floats], int]:
    """Up to `most` of the pieces that are not silent, from all through, and the stream's length."""
    kept: list[tuple[float, int, Floats]] = []
    golden = (np.sqrt(5) - 1) / 2  # its multiples fill the circle evenly, however many there are
    length = number = 0
    for piece in pieces:
        length += len(piece)
        if (piece[1:] != piece[:-1]).any():
            kept = sorted([*kept, (number * golden % 1, number, piece)])[:most]
            number += 1
    return [piece for _, _, piece in sorted(kept, key=lambda entry: entry[1])], length
