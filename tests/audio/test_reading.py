import io
import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest
from audio.media import copy, make, pcm16, pictures, snr_db, sphere_bytes, sweep, wav_bytes

from unhiss.audio import Reader, read
from unhiss.errors import FileError

AUDIO = sweep()
LONG = sweep(6)


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000, 0x80000000, 2000])
def test_wav_with_a_wrong_size_is_read_whole(tmp_path, size):
    (tmp_path / "a.wav").write_bytes(wav_bytes(pcm16(AUDIO) + b"\1", size=size))
    assert snr_db(AUDIO, read(tmp_path / "a.wav")[0]) > 80


@pytest.mark.parametrize("audio", [AUDIO, AUDIO[:0]])
@pytest.mark.parametrize("trailer", [b"iXML\0\x20\0\0" + bytes(8192), b"TAG" + bytes(125)])
def test_what_follows_the_sound_of_a_wav_is_not_sound(tmp_path, audio, trailer):
    (tmp_path / "a.wav").write_bytes(wav_bytes(pcm16(audio)) + trailer)
    assert len(read(tmp_path / "a.wav")[0]) == len(audio)


def test_variable_rate_mp3_without_xing_is_read_whole(tmp_path):
    audio = np.concatenate([AUDIO, np.zeros_like(LONG)])
    quality = {"flags": "+qscale", "global_quality": "236"}
    path = tmp_path / "a.mp3"
    make(path, "libmp3lame", audio, 16_000, options={"write_xing": "0"}, codec_options=quality)
    assert 0 <= len(read(path)[0]) - len(audio) < 2400


def test_flac_of_unknown_length_is_read_whole(tmp_path):
    data = bytearray(make(tmp_path / "a.flac", "flac", LONG, 16_000).read_bytes())
    data[22:42] = bytes(20)  # the count of samples and the checksum
    (tmp_path / "a.flac").write_bytes(data)
    assert snr_db(LONG, read(tmp_path / "a.flac")[0]) > 80


def test_a_hole_in_a_flac_of_unknown_length_is_refused(tmp_path):
    data = bytearray(make(tmp_path / "a.flac", "flac", LONG, 16_000).read_bytes())
    data[22:42] = bytes(20)
    del data[len(data) // 2 : len(data) * 3 // 4]
    with pytest.raises(FileError, match="cut short or damaged"):
        read(data)


def test_alac_in_caf_keeps_its_last_samples(tmp_path):
    source = make(tmp_path / "a.caf", "alac", AUDIO, 16_000)
    assert snr_db(AUDIO, read(copy(source, tmp_path / "b.caf").path)[0]) > 80


def test_a_blank_stretch_of_mxf_is_refused(tmp_path):
    def video(container):
        return pictures(container, "mpeg2video", count=50, rate=25)

    path = make(tmp_path / "a.mxf", "pcm_s16le", sweep(2, 48_000), 48_000, first=video)
    data = bytearray(path.read_bytes())
    data[100_000:130_000] = bytes(30_000)
    with pytest.raises(FileError, match="are missing"):
        read(data)


def test_a_size_past_what_a_disk_can_hold_is_damage(tmp_path):
    path = make(tmp_path / "a.caf", "pcm_s16le", AUDIO, 16_000)
    data = path.read_bytes()
    path.write_bytes(data[:52] + b"free" + (2**62).to_bytes(8) + data[52:])
    with pytest.raises(FileError, match="damaged"):
        read(path)


@pytest.mark.parametrize("tail", [b"TAG" + bytes(125), bytes(500), b"APETAGEX" + bytes(24)])
def test_junk_after_an_mp3_is_no_damage(tmp_path, tail):
    path = make(tmp_path / "a.mp3", "libmp3lame", LONG, 16_000)
    whole = len(read(path)[0])
    path.write_bytes(path.read_bytes() + tail)
    assert len(read(path)[0]) == whole >= len(LONG)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.opus", "libopus")])
def test_joined_files_are_no_damage(tmp_path, name, codec):
    parts = [make(tmp_path / name, codec, AUDIO, 48_000).read_bytes() for _ in range(2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    assert len(read(tmp_path / name)[0]) >= 2 * len(AUDIO)


BREAKABLE = [
    ("a.flac", "flac", {}),
    ("a.mp3", "libmp3lame", {}),
    ("a.mp3", "libmp3lame", {"write_xing": "0"}),
    ("a.opus", "libopus", {}),
    ("a.m4a", "aac", {}),
    ("a.m4a", "aac", {"movflags": "faststart"}),
    ("a.webm", "libopus", {}),
    ("a.webm", "libopus", {"cluster_time_limit": "500"}),
    ("a.aac", "aac", {}),
]
PLAIN = [(f"a.{kind}", "pcm_s16le", {}) for kind in ("wav", "caf", "w64", "aiff")]


@pytest.mark.parametrize(("name", "codec", "options"), BREAKABLE + PLAIN)
def test_a_cut_file_is_refused_and_nothing_written(tmp_path, name, codec, options):
    path = make(tmp_path / name, codec, LONG, 16_000, options=options)
    data = path.read_bytes()
    for share in (0.5, 0.97):
        path.write_bytes(data[: int(len(data) * share) + 7])
        with pytest.raises(FileError, match=f"{name}: .*cut short"):
            copy(path, tmp_path / "out.wav")
        assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("junk", [bytes(3000), np.random.default_rng(1).bytes(3000)], ids="zr")
@pytest.mark.parametrize(("name", "codec", "options"), BREAKABLE)
def test_damage_in_the_middle_is_refused(tmp_path, name, codec, options, junk):
    path = make(tmp_path / name, codec, LONG, 16_000, options=options)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + junk + data[len(data) // 2 + len(junk) :])
    with pytest.raises(FileError, match=rf"{name}: .*\d s.*"):
        read(path)


def test_blank_opus_packets_are_damage(tmp_path):
    data = bytearray(make(tmp_path / "a.mp4", "libopus", LONG, 48_000).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    with pytest.raises(FileError, match="damaged at"):
        read(data)


@pytest.mark.parametrize("bit_rate", ["6000", "64000"])
def test_silence_in_opus_is_no_damage(tmp_path, bit_rate):
    options = {"b": bit_rate, "vbr": "off", "application": "voip", "frame_duration": "10"}
    path = make(tmp_path / "a.mp4", "libopus", 0 * AUDIO, 8_000, codec_options=options)
    assert np.abs(read(path)[0]).max() < 1e-3


@pytest.mark.parametrize("wrap", [wav_bytes, sphere_bytes])
def test_the_error_says_how_much_is_missing(tmp_path, wrap):
    (tmp_path / "a").write_bytes(wrap(pcm16(AUDIO))[:-8000])
    with pytest.raises(FileError, match=r"0\.25 s of its 1\.00 s are missing"):
        read(tmp_path / "a")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Notes on the interview.\n" * 200, "not audio|no sound"),
        (wav_bytes(bytes(1300), channels=65), "64 channels"),
        (wav_bytes(bytes(4000), channels=2000), "64 channels"),
        (wav_bytes(bytes(1000), rate=400_000), "384000 Hz"),
        (wav_bytes(bytes(1000), rate=0), "384000 Hz"),
        (wav_bytes(bytes(1000)).replace(b"\x10\0data", b"\xff\xffdata"), "no sound|damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.txt", "a.flac"])
def test_unusable_files_get_one_line(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FileError, match=f"^[^\n]*{name}: [^\n]*({cause})[^\n]*$"):
        read(tmp_path / name)


def test_video_without_sound(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        container.mux(pictures(container))
    with pytest.raises(FileError, match=r"a\.mp4: has no sound"):
        read(tmp_path / "a.mp4")


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_a_float_that_is_no_sound_names_the_file(tmp_path, value):
    path = make(tmp_path / "a.wav", "pcm_f32le", np.full((9, 1), value, np.float32), 16_000)
    with pytest.raises(FileError, match=r"a\.wav: holds NaN"):
        read(path)


@pytest.mark.parametrize(
    "name", ["A.WAV", "a.mp3", "a", "a b: 100%d é 声.wav", "file:a.wav", "pipe:0", "-a.wav"]
)
def test_a_name_is_only_a_local_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(wav_bytes(pcm16(AUDIO)))
    assert snr_db(AUDIO, read(name)[0]) > 80
    assert snr_db(AUDIO, read(copy(name, f"{name}.wav").path)[0]) > 80


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile other.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    make(tmp_path / "other.mp3", "libmp3lame", AUDIO, 16_000)
    (tmp_path / name).write_text(text)
    with pytest.raises(FileError, match="not audio"):
        read(name)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path, tmp_path / "missing.wav"):
        with pytest.raises(FileError, match="cannot be read"):
            read(path)


def test_blocks_take_bounded_memory(tmp_path):
    path = tmp_path / "long.wav"
    with path.open("wb") as file:
        file.write(wav_bytes(b"", channels=2, size=64_000_000))
        file.truncate(44 + 64_000_000)
    tracemalloc.start()
    with Reader(path) as reader:
        assert (reader.rate, reader.channels, reader.seconds) == (16_000, 2, 1000)
        shapes = [(b.shape, b.dtype == "f4" and b.flags.c_contiguous) for b in reader.blocks()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(shape[0] for shape, _ in shapes) == 16_000_000
    assert all(plain and shape[0] <= 2**16 for shape, plain in shapes)
    assert peak < 4e6


def test_pyav_is_imported_only_when_needed():
    code = "import sys; from unhiss.audio import atomic, read, write; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, io.BytesIO])
def test_the_bytes_of_a_file_are_read(tmp_path, wrap):
    data = make(tmp_path / "a.flac", "flac", AUDIO, 16_000).read_bytes()
    assert snr_db(AUDIO, read(wrap(data))[0]) > 80


@pytest.mark.parametrize("source", [b"a.wav", None, 3, AUDIO, io.StringIO("a")])
def test_what_is_no_file_gets_one_line(source):
    with pytest.raises(FileError, match=r"^<\w+>: [^\n]*$"):
        read(source)
