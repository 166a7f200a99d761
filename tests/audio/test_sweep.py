"""Whatever FFmpeg writes is read whole and rewritten, and is caught when it is cut short."""

from fractions import Fraction
from functools import partial

import av
import numpy as np
import pytest
from audio.media import copy, facts, make, packets_of, pictures, snr_db, sweep
from scipy.signal import correlate

from unhiss.audio import MEDIA_EXTENSIONS, output_path, read, resample
from unhiss.errors import FileError

PCM = "pcm_s16le pcm_s24le"
# Extension, video codec, sound codecs.
KINDS = [
    ("wav", "", f"{PCM} pcm_s64le pcm_f64le pcm_alaw adpcm_ms adpcm_ima_wav adpcm_yamaha mp3 ac3"),
    ("w64", "", "pcm_s24le adpcm_ms"),
    ("aiff", "", "pcm_s16be pcm_s16le pcm_f32be pcm_mulaw adpcm_ima_qt"),
    ("au", "", "pcm_s16be pcm_alaw"),
    ("caf", "", "pcm_s24be alac adpcm_ima_qt"),
    ("voc", "", "pcm_s16le"),
    ("sox", "", "pcm_s32le"),
    ("ircam", "", "pcm_s16le"),
    ("wv", "", "wavpack"),
    ("tta", "", "tta"),
    ("mp2", "", "mp2"),
    ("ac3", "", "ac3"),
    ("eac3", "", "eac3"),
    ("latm", "", "aac"),
    ("oga", "", "flac libopus"),
    ("wma", "", "wmav1 wmav2"),
    ("mka", "", f"{PCM} ac3 mp2 alac"),
    ("avi", "mjpeg", f"{PCM} pcm_u8 adpcm_ms"),
    ("avi", "mpeg4", "mp3 ac3"),
    ("mov", "prores", f"{PCM} pcm_s16be alac"),
    ("mp4", "libx264", "aac ac3 flac libopus mp3"),
    ("3gp", "h263", "aac"),
    ("3g2", "mpeg4", "aac"),
    ("mkv", "ffv1", "flac pcm_f32le eac3"),
    ("webm", "libvpx", "libopus"),
    ("wmv", "wmv2", "wmav2 pcm_s16le"),
    ("asf", "msmpeg4", "wmav2 mp3"),
    ("mxf", "mpeg2video", PCM),
    ("ts", "mpeg2video", "mp2 aac libopus"),
    ("m2ts", "libx264", "ac3 pcm_bluray"),
    ("mpg", "mpeg1video", "mp2"),
    ("mpg", "libx264", "mp2"),
    ("vob", "mpeg2video", "ac3"),
    ("flv", "flv", "aac"),
    ("nut", "ffv1", "pcm_s16le mp3"),
    ("wtv", "mpeg2video", "ac3"),
    ("rm", "", "ac3"),
]
STATE_THEIR_LENGTH = "w64 aiff au caf wv tta oga wma avi mov mp4 mkv wmv mxf ts m2ts flv"
PIXELS = {"mjpeg": "yuvj420p", "prores": "yuv422p10le"}
AUDIO = sweep(0.6, 48_000, 2)


def video(codec, **options):
    pixels = PIXELS.get(codec, "yuv420p")
    return partial(
        pictures, codec=codec, pixels=pixels, count=15, rate=25, size=(128, 96), **options
    )


def media(folder, extension, picture, codec, **how):
    first = video(picture) if picture else None
    how["codec_options"] = {"b": "192000"} if codec.startswith("wma") else {}
    return make(folder / f"a.{extension}", codec, AUDIO, 48_000, first=first, **how)


def snr_at_best_lag_db(reference, other):
    """Over the middle: some formats cannot say where an encoder's delay ends."""
    middle, other = reference[6000:-6000, 0], other[:, 0]
    lag = correlate(other, middle, "valid").argmax()
    return snr_db(middle, other[lag : lag + len(middle)])


@pytest.mark.parametrize(
    ("extension", "picture", "codec"), [(e, p, c) for e, p, codecs in KINDS for c in codecs.split()]
)
def test_every_kind_is_read_and_rewritten(tmp_path, extension, picture, codec):
    source, asked = media(tmp_path, extension, picture, codec), tmp_path / f"b.{extension}"
    written = copy(source, asked)
    (before, rate), (after, new_rate) = read(source), read(written.path)
    assert source.suffix in MEDIA_EXTENSIONS and written.path == output_path(source, asked)
    assert rate == new_rate == 48_000
    assert abs(len(before) - len(AUDIO)) < 3000 and snr_at_best_lag_db(AUDIO, before) > 15
    assert 0 <= len(after) - len(before) < 3000 and snr_at_best_lag_db(before, after) > 15
    if not written.notes:
        assert written.path == asked and facts(asked)[2:] == facts(source)[2:]
        assert snr_db(before, after[: len(before)]) > 15
    if picture:
        with av.open(str(source)) as old, av.open(str(written.path)) as new:
            for one, other in zip(old.decode(video=0), new.decode(video=0), strict=True):
                np.testing.assert_array_equal(
                    one.to_rgb().to_ndarray(), other.to_rgb().to_ndarray()
                )


@pytest.mark.parametrize(
    ("extension", "picture", "codec"),
    [
        (extension, picture, codecs.split()[0])
        for extension, picture, codecs in KINDS
        if extension in STATE_THEIR_LENGTH.split()
    ],
)
def test_a_cut_one_is_caught(tmp_path, extension, picture, codec):
    source = media(tmp_path, extension, picture, codec)
    data = source.read_bytes()
    for share in (0.6, 0.85):
        source.write_bytes(data[: int(share * len(data)) | 1])
        with pytest.raises(FileError, match="cut short"):
            read(source)


def test_a_hole_in_an_avi_is_caught(tmp_path):
    source = media(tmp_path, "avi", "mjpeg", "pcm_s16le")
    data = source.read_bytes()
    source.write_bytes(data[:60_000] + bytes(20_000) + data[80_000:])
    with pytest.raises(FileError, match="damaged"):
        read(source)


def test_video_that_its_own_extension_cannot_hold_gets_another(tmp_path):
    source = media(tmp_path, "webm", "libx264", "libopus", muxer="matroska")  # as Chrome records
    written = copy(source, tmp_path / "b.webm")
    assert written.path == output_path(source, tmp_path / "b.webm") == tmp_path / "b.mkv"
    assert "b.mkv" in written.notes[0]
    assert packets_of(written.path, video=0) == packets_of(source, video=0)


def test_video_that_no_format_takes_is_named_and_the_sound_is_cleaned(tmp_path):
    written = copy(media(tmp_path, "rm", "rv10", "ac3"), tmp_path / "b.rm")
    assert written.path.suffix == ".mka" and "(video)" in written.notes[1]


@pytest.mark.parametrize("picture", ["prores", "mjpeg", "mpeg4"])
def test_the_timecode_is_kept(tmp_path, picture):
    source = media(tmp_path, "mov", picture, "pcm_s16le", tags={"timecode": "01:02:03:04"})
    with av.open(str(copy(source, tmp_path / "b.mov").path)) as written:
        assert written.streams.data[0].metadata["timecode"] == "01:02:03:04"


@pytest.mark.parametrize("title", ["", "Camera 声"])
@pytest.mark.parametrize("aspect", [Fraction(1), Fraction(3, 2), Fraction(32, 27)])
def test_the_aspect_ratio_is_kept(tmp_path, aspect, title):
    def titled(container):
        packets = video("prores", aspect=aspect)(container)  # whose packets do not hold it
        packets[0].stream.metadata.update({"title": title} if title else {})
        return packets

    path = make(tmp_path / "a.mov", "aac", AUDIO, 48_000, first=titled)
    for name in ("b.mov", "c.mkv", "d.mkv"):
        with av.open(str(path)) as old:
            old_title = old.streams.video[0].metadata.get("title")
        path = copy(path, tmp_path / name).path
        with av.open(str(path)) as new:
            assert new.streams.video[0].sample_aspect_ratio == aspect
            assert new.streams.video[0].metadata.get("title") == old_title


@pytest.mark.parametrize(
    ("name", "mode", "out", "size"),
    [
        ("m2ts", 1, "m2ts", 192),
        ("mts", 1, "mts", 192),
        ("mts", 0, "mts", 188),
        ("ts", 0, "m2ts", 192),
    ],
)
def test_transport_packets_have_the_right_size(tmp_path, name, mode, out, size):
    source = media(tmp_path, name, "libx264", "ac3", options={"mpegts_m2ts_mode": str(mode)})
    data = copy(source, tmp_path / f"b.{out}").path.read_bytes()
    assert set(data[size - 188 :: size]) == {0x47} and not len(data) % size


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
def test_opus_in_webm_is_on_time_whatever_its_header_says(tmp_path, rate):
    result = read(make(tmp_path / "a.webm", "libopus", sweep(1, rate), rate))[0]
    wanted = resample(sweep(1, rate), rate, 48_000)
    assert snr_db(wanted[:40_000], result[:40_000]) > 12
