import os

import numpy as np
import pytest
from audio.media import Pipe, copy, make, pcm16, snr_db, sweep, wav_bytes

from unhiss.audio import RawPcm, read, rewrite
from unhiss.errors import FileError, SettingError

AUDIO = sweep(1, 16_000, 2)
DATA = pcm16(AUDIO)


@pytest.mark.parametrize("size", [None, 0, 1000, 0xFFFFFFFF, 0x7FFFF000])
def test_wav_in_wav_out(tmp_path, size):
    trailer = b"LIST\4\0\0\0INFO" if size is None else b""
    out = Pipe()
    assert copy(Pipe(wav_bytes(DATA, channels=2, size=size) + trailer), out).path is None
    assert out.written[44:] == DATA
    (tmp_path / "a.wav").write_bytes(out.written)
    assert snr_db(AUDIO, read(tmp_path / "a.wav")[0]) > 80


@pytest.mark.parametrize("sample_format", ["s16le", "s16be", "u8", "s24le", "alaw", "f32le"])
def test_raw_in_raw_out(sample_format):
    data = AUDIO[:3000].tobytes() if sample_format == "f32le" else DATA[:6000]
    out = Pipe()
    copy(Pipe(data), out, raw=RawPcm(16_000, 2, sample_format))
    assert out.written == data


def test_it_writes_as_it_reads():
    source, out, behind = Pipe(wav_bytes(DATA, channels=2, size=0xFFFFFFFF)), Pipe(), []

    class Live:
        def process(self, block):
            behind.append(source.source.tell() - len(out.written))
            return block

        def flush(self):
            return np.empty((0, 2), np.float32)

    rewrite(source, out, lambda *_: Live())
    assert max(behind) < 400


def test_between_files_and_pipes(tmp_path):
    out = Pipe()
    copy(make(tmp_path / "a.flac", "flac", AUDIO, 16_000, sample_format="s32"), out)
    copy(Pipe(out.written), tmp_path / "b.flac")
    np.testing.assert_array_equal(read(tmp_path / "b.flac")[0], read(tmp_path / "a.flac")[0])
    copy(Pipe(DATA), tmp_path / "c.wav", raw=RawPcm(16_000, 2))
    assert snr_db(AUDIO, read(tmp_path / "c.wav")[0]) > 80


def test_a_closed_pipe_is_left_to_the_caller():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb", buffering=0) as out, pytest.raises(BrokenPipeError):
        copy(Pipe(wav_bytes(DATA)), out)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "WAV header"), (DATA, "WAV header"), (wav_bytes(DATA)[:9000], "cut short")],
    ids=["empty", "raw", "cut"],
)
def test_bad_input(data, cause):
    with pytest.raises(FileError, match=cause):
        copy(Pipe(data), Pipe())


def test_unknown_sample_format():
    with pytest.raises(SettingError, match="did you mean 's16le'"):
        RawPcm(16_000, 1, "S16_LE")
