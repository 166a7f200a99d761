"""Damaged copies of good files give a whole result or one line, and leave nothing behind."""

import numpy as np
import pytest
from audio.media import copy, make, sweep

from unhiss.errors import FileError

CODECS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "aiff": "pcm_s16be",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "webm": "libopus",
    "opus": "libopus",
}


def damaged(data, rng):
    """Some bytes replaced by others, or by none, most often in the header or the index."""
    data = bytearray(data)
    at = rng.choice([rng.integers(90), rng.integers(len(data)), len(data) - rng.integers(1, 900)])
    span = rng.choice([1, 4, rng.integers(2000)])
    data[at : at + span] = (rng.bytes(span), b"\xff" * span, bytes(span), b"")[rng.integers(4)]
    return data


@pytest.mark.parametrize("extension", CODECS)
def test_damaged_copies(tmp_path, extension):
    source, target = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    make(source, CODECS[extension], sweep(0.4, 48_000), 48_000)
    good, rng, refusals = source.read_bytes(), np.random.default_rng(0), 0
    for _ in range(30):
        source.write_bytes(damaged(good, rng))
        try:
            copy(source, target).path.unlink()
        except FileError as error:
            assert "\n" not in str(error)
            refusals += 1
        assert list(tmp_path.iterdir()) == [source]
    assert refusals
