import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from audio.media import (
    copy,
    cover,
    facts,
    make,
    packets_of,
    pcm16,
    pictures,
    snr_db,
    sphere_bytes,
    sweep,
    tags_of,
    wav_bytes,
)

from unhiss.audio import output_path, read, resample
from unhiss.errors import FileError

AUDIO = sweep(1, 48_000, 2)
TAGS = {"title": "Café 声", "artist": "Ann"}
LOSSLESS = [
    *(("a.wav", f"pcm_{kind}", {}) for kind in ("u8", "s16le", "s24le", "s32le", "f32le", "mulaw")),
    ("a.wav", "pcm_s16le", {"options": {"rf64": "always"}}),
    ("a.flac", "flac", {}),
    ("a.flac", "flac", {"sample_format": "s32"}),
    ("a.aiff", "pcm_s24be", {"options": {"write_id3v2": "1"}}),
    ("a.m4a", "alac", {"sample_format": "s16p"}),
]
LOSSY = [("a.mp3", "libmp3lame"), ("a.opus", "libopus"), ("a.webm", "libopus"), ("a.m4a", "aac")]


def rewritten(source, name=None):
    return copy(source, source.with_name(name or f"out{source.suffix}")).path


@pytest.mark.parametrize(("name", "codec", "how"), LOSSLESS)
def test_lossless_formats_come_back_exactly(tmp_path, name, codec, how):
    source = make(tmp_path / name, codec, AUDIO, 48_000, tags=TAGS, **how)
    written = copy(source, tmp_path / f"out{source.suffix}")
    assert snr_db(AUDIO, read(source)[0]) > 25
    np.testing.assert_array_equal(read(written.path)[0], read(source)[0])
    assert facts(written.path) == facts(source)
    assert TAGS.items() <= tags_of(written.path).items()
    assert written.notes == ()


@pytest.mark.parametrize("bit_rate", [64_000, 160_000])
@pytest.mark.parametrize(("name", "codec"), LOSSY)
def test_lossy_formats_keep_length_timing_and_bit_rate(tmp_path, name, codec, bit_rate):
    source = make(
        tmp_path / name, codec, AUDIO, 48_000, tags=TAGS, codec_options={"b": str(bit_rate)}
    )
    target = rewritten(source)
    assert snr_db(AUDIO, read(target)[0]) > 15
    assert facts(target) == facts(source)
    assert TAGS.items() <= tags_of(target).items()
    before, after = (sum(len(p) for _, p in packets_of(f, audio=0)) for f in (source, target))
    assert after >= before


@pytest.mark.parametrize(("name", "codec"), [("a.aac", "aac"), ("a.avi", "libmp3lame")])
def test_delay_does_not_add_up_where_it_cannot_be_marked(tmp_path, name, codec):
    source = make(tmp_path / name, codec, AUDIO, 48_000)
    before, after = read(source)[0], read(rewritten(source))[0]
    assert snr_db(before, after[: len(before)]) > 15


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [("a.wav", "pcm_s16le", "quad"), ("a.flac", "flac", "5.1(side)"), ("a.opus", "libopus", "5.1")],
)
def test_the_layout_is_kept(tmp_path, name, codec, layout):
    audio = sweep(0.3, 48_000, av.AudioLayout(layout).nb_channels)
    source = make(tmp_path / name, codec, audio, 48_000, layout=layout)
    assert facts(rewritten(source))[3] == layout


@pytest.mark.parametrize(
    ("name", "codec"),
    [("b.wav", "pcm_s24le"), ("b.AIFF", "pcm_s24be"), ("b.mp3", "mp3"), ("b.m4a", "aac")],
)
def test_the_extension_asks_for_another_format(tmp_path, name, codec):
    source = make(tmp_path / "a.flac", "flac", AUDIO, 48_000, sample_format="s32", tags=TAGS)
    target = rewritten(source, name)
    assert facts(target)[0] == codec
    assert snr_db(AUDIO, read(target)[0]) > 20
    assert TAGS.items() <= tags_of(target).items()


def test_opus_is_resampled_only_when_it_must_be(tmp_path):
    for rate in (44_100, 16_000):
        source = make(tmp_path / "a.wav", "pcm_s16le", sweep(1, rate), rate)
        written = copy(source, tmp_path / f"{rate}.opus")
        assert snr_db(resample(sweep(1, rate), rate, 48_000), read(written.path)[0]) > 15
        assert any("Resampled" in note for note in written.notes) == (rate == 44_100)


@pytest.mark.parametrize(
    ("asked", "real"), [("b.sph", "b.wav"), ("b", "b.wav"), ("b.WAV", "b.WAV")]
)
def test_sphere_becomes_wav(tmp_path, asked, real):
    source = tmp_path / "a.sph"
    source.write_bytes(sphere_bytes(pcm16(sweep())))
    written = copy(source, tmp_path / asked)
    assert written.path == output_path(source, tmp_path / asked) == tmp_path / real
    assert bool(written.notes) == (asked != real)
    assert snr_db(sweep(), read(written.path)[0]) > 80


def test_vorbis_is_kept_or_becomes_opus_with_a_note(tmp_path):
    how = {"codec_options": {"strict": "experimental"}, "tags": TAGS}
    source = make(tmp_path / "a.ogg", "vorbis", AUDIO, 48_000, **how)
    written = copy(source, tmp_path / "b.ogg")
    assert facts(written.path)[0] == "vorbis" or "now opus" in written.notes[0]
    assert snr_db(read(source)[0], read(written.path)[0]) > 15
    assert TAGS.items() <= tags_of(written.path).items()


def test_a_name_without_a_known_extension_keeps_the_format(tmp_path):
    source = make(tmp_path / "talk", "flac", AUDIO, 48_000, muxer="flac")
    assert rewritten(source, "talk.clean").read_bytes().startswith(b"fLaC")
    with pytest.raises(FileError, match="names no format"):
        rewritten(source.rename(tmp_path / "a.flac"), "typo.flca")


def click_times(path):
    """When the sound's loud moments come, in seconds after the first picture."""
    with av.open(str(path)) as container:
        loud = [
            frame.time + np.abs(samples).argmax() / frame.rate
            for frame in container.decode(audio=0)
            if np.abs(samples := frame.to_ndarray()[0]).max() > 0.3
        ]
    return np.array(loud) - packets_of(path, video=0)[0][0]


@pytest.mark.parametrize(("start", "gap"), [(0, 0), (0.3, 0), (0, 0.4)])
@pytest.mark.parametrize(
    ("name", "out"),
    [("a.mp4", "b.mp4"), ("a.mov", "b.mov"), ("a.mkv", "b.mkv"), ("a.mp4", "b.mkv")],
)
def test_video_is_untouched_and_in_sync(tmp_path, name, out, start, gap):
    audio = np.zeros((48_000, 1), np.float32)
    for at in (10_500, 40_400):
        audio[at : at + 21, 0] = 0.9 * np.hanning(21)
    source = make(tmp_path / name, "aac", audio, 48_000, extras=pictures, start=start, gap=gap)
    target = rewritten(source, out)
    assert packets_of(target, video=0) == packets_of(source, video=0)
    assert click_times(target) == pytest.approx([0.219 + start, 0.842 + start + gap], abs=0.003)


def test_rotation_other_tracks_and_chapters_are_kept(tmp_path):
    def extras(container):
        chapter = {"id": 1, "start": 0, "end": 900, "time_base": Fraction(1, 1000)}
        container.set_chapters([chapter | {"metadata": {"title": "Opening"}}])
        second = container.add_stream("aac", 48_000, layout="stereo")
        second.metadata["language"] = "fra"
        frame = av.AudioFrame.from_ndarray(AUDIO.reshape(1, -1), "flt", "stereo")
        frame.sample_rate, frame.pts = 48_000, 0
        return pictures(container, rotation=90) + second.encode(frame) + second.encode(None)

    source = make(tmp_path / "a.mp4", "aac", AUDIO, 48_000, extras=extras)
    written = copy(source, tmp_path / "b.mp4")
    assert packets_of(written.path, audio=1) == packets_of(source, audio=1)
    assert len(written.notes) == 1
    with av.open(str(source)) as before, av.open(str(written.path)) as after:
        assert [s.type for s in after.streams] == [s.type for s in before.streams]
        assert after.streams.audio[1].language == "fra"
        assert after.chapters()[0]["metadata"] == {"title": "Opening"}
        assert next(after.decode(video=0)).rotation == 90


def test_video_is_never_dropped_in_silence(tmp_path):
    source = make(tmp_path / "a.mp4", "aac", AUDIO, 48_000, extras=pictures)
    assert "video" in copy(source, tmp_path / "b.wav").notes[0]
    with pytest.raises(FileError, match="cannot hold the video"):
        copy(source, tmp_path / "b.webm")


@pytest.mark.parametrize("kind", ["mp3", "flac", "m4a", "opus", "mka"])
def test_cover_art_is_kept(tmp_path, kind):
    source = make(tmp_path / "a.mp3", "libmp3lame", AUDIO, 48_000, extras=cover)
    first = rewritten(source, f"b.{kind}")
    second = rewritten(first, f"c.{kind}")
    assert packets_of(second, video=0)[0][1] == packets_of(source, video=0)[0][1]
    assert snr_db(AUDIO, read(second)[0]) > 15


def test_tags_in_an_old_encoding_and_broadcast_time_are_kept(tmp_path):
    info = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0Caf\xe9\0\0"
    bext = b"bext" + struct.pack("<I256s82xQ256x", 602, b"Take 3", 123_456)
    (tmp_path / "a.wav").write_bytes(wav_bytes(pcm16(sweep()), chunks=info + bext))
    tags = tags_of(rewritten(tmp_path / "a.wav"))
    assert tags_of(tmp_path / "a.wav").items() <= tags.items()
    assert (tags["title"], tags["time_reference"]) == ("Caf\udce9", "123456")


def test_a_tag_with_no_place_is_named(tmp_path):
    source = make(tmp_path / "a.flac", "flac", AUDIO, 48_000, tags={"speaker": "7"})
    assert "'speaker'" in copy(source, tmp_path / "b.wav").notes[0]


@pytest.mark.parametrize("length", [0, 1, 100])
def test_very_short_files(tmp_path, length):
    (tmp_path / "a.wav").write_bytes(wav_bytes(pcm16(sweep()[:length])))
    assert len(read(rewritten(tmp_path / "a.wav"))[0]) == length


def test_progress_rises_to_the_length(tmp_path):
    source, calls = make(tmp_path / "a.flac", "flac", sweep(8), 16_000), []
    copy(source, tmp_path / "b.flac", progress=lambda *call: calls.append(call))
    assert len(calls) > 2
    assert calls == sorted(calls)
    assert calls[-1] == pytest.approx((8, 8), abs=0.01)


@pytest.mark.parametrize(
    ("name", "muxer", "result"),
    [("a.m4a", "mp4", "b.mp4"), ("a.mp3", "mp4", "b.mp4"), ("a.mka", "matroska", "b.mkv")],
)
def test_video_under_a_sound_files_name_is_kept(tmp_path, name, muxer, result):
    source = make(tmp_path / name, "aac", AUDIO, 48_000, muxer=muxer, extras=pictures)
    target = source.with_stem("b")
    assert copy(source, target).path == output_path(source, target) == tmp_path / result
    assert packets_of(tmp_path / result, video=0) == packets_of(source, video=0)
