import os
import subprocess
import sys

import numpy as np
import pytest
from audio.media import Gain, copy, facts, make, packets_of, pcm16, snr_db, sweep, wav_bytes

from unhiss.audio import Writer, atomic, read, resample, rewrite, write
from unhiss.dsp.samples import from_float
from unhiss.errors import AudioError, FileError

AUDIO = sweep(1, 16_000, 2)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, links and modes")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.wav").write_bytes(wav_bytes(pcm16(sweep(8))))
    (tmp_path / "old.wav").write_bytes(b"old")
    return tmp_path / "in.wav"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2", "<i4", "<f4", "<f8", ">f8"])
@pytest.mark.parametrize("channels_first", [False, True])
def test_wav_loses_nothing(tmp_path, dtype, channels_first):
    random, dtype = np.random.default_rng(0), np.dtype(dtype)
    audio = np.frombuffer(random.bytes(400 * dtype.itemsize), dtype).reshape(-1, 2)
    if dtype.kind == "f":
        audio = random.normal(0, 3, (200, 2)).astype(dtype)
    write(tmp_path / "a.wav", audio.T if channels_first else audio, 16_000)
    stored = b"".join(data for _, data in packets_of(tmp_path / "a.wav"))
    assert stored == audio.astype(dtype.newbyteorder("<")).tobytes()


@pytest.mark.parametrize("kind", ["flac", "aiff", "au", "caf", "wv", "mp3", "m4a", "mkv"])
@pytest.mark.parametrize("dtype", ["i2", "i4", "f4"])
def test_write_and_read(tmp_path, kind, dtype):
    write(tmp_path / f"a.{kind}", from_float(AUDIO, np.dtype(dtype)), 16_000)
    audio, rate = read(tmp_path / f"a.{kind}")
    assert (audio.shape, audio.dtype, rate) == (AUDIO.shape, np.float32, 16_000)
    assert snr_db(AUDIO, audio) > (20 if kind in ("mp3", "m4a") else 80 if dtype == "i2" else 120)


@pytest.mark.parametrize("channels", [3, 12, 64])
@pytest.mark.parametrize("kind", ["wav", "opus"])
def test_many_channels(tmp_path, kind, channels):
    audio = sweep(0.1, 48_000, channels)
    write(tmp_path / f"a.{kind}", audio, 48_000)
    assert snr_db(audio, read(tmp_path / f"a.{kind}")[0]) > 10


def test_what_cannot_be_written_is_an_error_and_leaves_nothing(tmp_path):
    with pytest.raises(FileError, match="mp3 cannot hold 3 channel"):
        write(tmp_path / "a.mp3", sweep(1, 16_000, 3), 16_000)
    with pytest.raises(FileError, match="names no format"):
        write(tmp_path / "a.txt", AUDIO, 16_000)
    with pytest.raises(FileError, match="folder does not exist"):
        write(tmp_path / "missing" / "a.wav", AUDIO, 16_000)
    with pytest.raises(AudioError, match="NaN"), Writer(tmp_path / "a.wav", 16_000, 1) as writer:
        writer.write([0.0, np.nan])
    assert not contents(tmp_path)


def test_writer_appears_only_at_the_end(tmp_path):
    with Writer(tmp_path / "a.flac", 16_000, 1, dtype=np.int16) as writer:
        for block in np.split(AUDIO[:, 0], [0, 1, 5000]):
            writer.write(block)
        assert not (tmp_path / "a.flac").exists()
    audio, _ = read(tmp_path / "a.flac")
    assert (audio.ndim, facts(tmp_path / "a.flac")[1]) == (1, "s16")
    assert snr_db(AUDIO[:, 0], audio) > 80


@posix
@pytest.mark.parametrize("name", ["old.wav", "in.wav", "soft.wav", "hard.wav", "old.sph"])
def test_nothing_is_replaced_without_overwrite(source, name):
    source.with_name("soft.wav").symlink_to(source)
    source.with_name("hard.wav").hardlink_to(source)
    before = contents(source.parent)
    with pytest.raises(FileError, match="exists" if "old" in name else "is the input"):
        rewrite(source, source.with_name(name), lambda *_: pytest.fail("work was started"))
    assert contents(source.parent) == before


def test_overwrite_in_place(source):
    rewrite(source, source, lambda rate, channels: Gain(rate, channels, 0.5), overwrite=True)
    assert snr_db(sweep(8) / 2, read(source)[0]) > 70


def test_ctrl_c_leaves_everything_as_it_was(source):
    def interrupt(done, _):
        if done > 4:
            raise KeyboardInterrupt

    before = contents(source.parent)
    with pytest.raises(KeyboardInterrupt):
        copy(source, source.with_name("old.wav"), overwrite=True, progress=interrupt)
    assert contents(source.parent) == before


def test_a_kill_leaves_the_older_output(source):
    code = (
        "import os, sys; from unhiss.audio import Writer\n"
        "with Writer(sys.argv[1], 16000, 1) as w: w.write([0.0] * 99999); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, source.with_name("old.wav")]).returncode == 9
    assert source.with_name("old.wav").read_bytes() == b"old"


@posix
@pytest.mark.parametrize("name", ["old.wav", "new.flac", "new.m4a", "new.mkv", "new.opus"])
def test_a_full_disk_leaves_everything_as_it_was(source, name):
    import resource

    before, limits = contents(source.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(FileError, match=f"{name}: cannot be written"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        try:
            copy(source, source.with_name(name), overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(source.parent) == before


@posix
def test_atomic_gives_normal_permissions_and_keeps_those_of_an_older_file(tmp_path):
    (tmp_path / "plain").touch()
    (tmp_path / "private").touch(0o600)
    for name in ("n" * 255, "private"):
        with atomic(tmp_path / name) as partial:
            partial.write_text("new")
    assert (tmp_path / ("n" * 255)).stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "private").read_text() == "new"


def test_atomic_spares_a_file_that_appeared_meanwhile(tmp_path):
    with pytest.raises(FileError, match="exists"), atomic(tmp_path / "a", overwrite=False):
        (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": b"theirs"}


def test_resample_keeps_timing_dtype_and_layout():
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate) * np.hanning(rate)

    assert snr_db(tone(44_100), resample(tone(16_000), 16_000, 44_100)) > 70
    result = resample(np.zeros((2, 1600), np.int16), 16_000, 8000)
    assert (result.shape, result.dtype) == ((2, 800), np.int16)


@pytest.mark.parametrize("rate", [16_000, 24_000])
@pytest.mark.parametrize("kind", ["mp3", "mka", "mp4"])
def test_mp3_keeps_its_place_where_the_delay_outlasts_a_frame(tmp_path, kind, rate):
    audio = sweep(0.5, rate)
    source = make(tmp_path / f"a.{kind}", "libmp3lame", audio, rate)
    before, after = read(source)[0], read(copy(source, tmp_path / f"b.{kind}").path)[0]
    assert len(after) == len(before)
    assert snr_db(before, after) > 15
