"""Damaged copies of good files give a whole result or one line, and leave nothing behind."""

import struct
import tracemalloc

import numpy as np
import pytest
from audio.media import Pipe, chunk, copy, make, pcm16, pictures, sweep, wav_bytes

from unhiss.errors import FileError

AUDIO = sweep(0.4, 48_000)
CODECS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "aiff": "pcm_s16be",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "webm": "libopus",
    "opus": "libopus",
    "mkv": "aac",
    "avi": "pcm_s16le",
    "ts": "mp2",
    "wmv": "wmav2",
}
CHUNKS = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Take\0")) + chunk(b"cue ", bytes(28))
RIFX_FMT = struct.pack(">HHIIHHHHII12x", 0xFFFE, 1, 8000, 32_000, 4, 32, 22, 24, 4, 1)
HANDMADE = {
    "chunks": wav_bytes(pcm16(AUDIO[:200]), chunks=CHUNKS) + CHUNKS,
    "rifx": b"RIFX\0\0\0\0WAVE"
    + chunk(b"fmt ", RIFX_FMT, ">")
    + chunk(b"LIST", b"adtl" + chunk(b"labl", b"\0\0\0\1Take\0", ">"), ">")
    + chunk(b"data", bytes(900), ">"),
    "rf64": b"RF64\xff\xff\xff\xffWAVE"
    + chunk(b"ds64", struct.pack("<QQQI", 0, 900, 0, 0))
    + wav_bytes(bytes(900), size=2**32 - 1)[12:],
}


def damaged(data, rng):
    """Some bytes replaced by others, or by none, most often in the header or the index."""
    data = bytearray(data)
    at = rng.choice([rng.integers(90), rng.integers(len(data)), len(data) - rng.integers(1, 900)])
    span = rng.choice([1, 4, rng.integers(2000)])
    data[at : at + span] = (rng.bytes(span), b"\xff" * span, bytes(span), b"")[rng.integers(4)]
    return bytes(data)


def count_refusals(good, target, wrap, tries, seed=0):
    rng, refusals = np.random.default_rng(seed), 0
    copy(wrap(good), target).path.unlink()
    tracemalloc.start()
    try:
        for _ in range(tries):
            try:
                copy(wrap(damaged(good, rng)), target).path.unlink()
            except FileError as error:
                assert "\n" not in str(error)
                refusals += 1
            assert not any(target.parent.iterdir())
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    return refusals


@pytest.mark.parametrize("extension", CODECS)
def test_damaged_copies(tmp_path, extension):
    video = pictures if extension in ("mkv", "avi", "ts", "wmv") else None
    how = {"first": video, "codec_options": {"b": "64000"}}
    source = make(tmp_path / f"in.{extension}", CODECS[extension], AUDIO, 48_000, **how)
    good = source.read_bytes() * (2 if extension in ("opus", "ts") else 1)
    source.unlink()
    assert count_refusals(good, source, bytes, 30)


@pytest.mark.parametrize("wrap", [bytes, Pipe])
@pytest.mark.parametrize("kind", HANDMADE)
def test_damaged_wav_headers(tmp_path, kind, wrap):
    assert count_refusals(HANDMADE[kind], tmp_path / "out.wav", wrap, 100)
