"""Gaps, late starts, and files that were joined."""

import av
import numpy as np
import pytest
from audio.media import copy, encoded, make, packets_of, pictures, snr_db, sweep

from unhiss.audio import Reader, read, resample
from unhiss.errors import FileError

CLICKS = np.zeros((48_000, 1), np.float32)
for at in (10_500, 40_400):
    CLICKS[at : at + 21, 0] = 0.9 * np.hanning(21)


def click_times(path):
    audio, rate = read(path)
    loud = np.flatnonzero(np.abs(audio) > 0.4)
    return loud[np.diff(loud, prepend=-rate) > 1000] / rate


@pytest.mark.parametrize(("start", "gap"), [(0, 0), (0.3, 0), (0, 2), (12, 0.02)])
@pytest.mark.parametrize(
    ("name", "codec", "extras"),
    [
        ("a.m4a", "aac", None),
        ("a.webm", "libopus", None),
        ("a.mp4", "aac", pictures),
        ("a.mkv", "pcm_s16le", pictures),
    ],
)
def test_each_word_keeps_its_time(tmp_path, name, codec, extras, start, gap):
    source = make(tmp_path / name, codec, CLICKS, 48_000, extras=extras, start=start, gap=gap)
    for target in (tmp_path / "b.wav", tmp_path / f"b{source.suffix}"):
        times = click_times(copy(source, target).path)
        assert times == pytest.approx([0.219 + start, 0.842 + start + gap], abs=0.008)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.opus", "libopus"), ("a.ts", "mp2"), ("a.flv", "aac")]
)
def test_a_gap_is_no_damage(tmp_path, name, codec):
    source = make(
        tmp_path / name, codec, CLICKS, 48_000, gap=2, options={"page_duration": "100000"}
    )
    assert np.diff(click_times(source)) == pytest.approx([2.623], abs=0.003)


@pytest.mark.parametrize("seed", range(4))
def test_jitter_puts_no_silence_in_the_sound(tmp_path, seed):
    audio, rng = sweep(4), np.random.default_rng(seed)
    with av.open(str(tmp_path / "a.mka"), "w") as container:
        for packet in encoded(container.add_stream("pcm_f32le", 16_000, layout="mono"), audio):
            packet.pts = packet.dts = packet.pts + int(rng.integers(600)) * (
                0 < packet.pts < 60_000
            )
            container.mux(packet)
    np.testing.assert_array_equal(read(tmp_path / "a.mka")[0], audio[:, 0])


def test_a_clock_that_leaps_by_days_is_not_filled(tmp_path):
    source = make(tmp_path / "a.mka", "pcm_s16le", CLICKS, 48_000, gap=200_000)
    written = copy(source, tmp_path / "b.wav")
    assert len(read(written.path)[0]) == len(CLICKS) and "200000 s" in written.notes[0]


def test_a_wrong_timestamp_does_not_make_a_file_longer_than_it_says(tmp_path):
    options = {"use_editlist": "0"}
    data = make(tmp_path / "a.mov", "alac", CLICKS, 48_000, options=options).read_bytes()
    step = data.rindex(b"stts") + 16
    assert len(read(data[:step] + b"\0\xf0" + data[step + 2 :])[0]) <= len(CLICKS)


def part(path, codec, audio, start, picture="mpeg2video"):
    def video(container):
        packets = pictures(container, picture, count=25 * len(audio) // 48_000, rate=25)
        for packet in packets:
            packet.pts, packet.dts = packet.pts + 25 * start, packet.dts + 25 * start
        return packets

    return make(path, codec, audio, 48_000, first=video, start=start).read_bytes()


@pytest.mark.parametrize("second_start", [0, 500])
@pytest.mark.parametrize(("name", "codec"), [("a.mts", "ac3"), ("a.ts", "aac"), ("a.mpg", "mp2")])
def test_joined_videos_are_whole_and_in_sync(tmp_path, name, codec, second_start):
    parts = [part(tmp_path / name, codec, CLICKS, start) for start in (1, 1 + second_start)]
    (tmp_path / name).write_bytes(b"".join(parts))
    target = copy(tmp_path / name, tmp_path / f"b{name}").path
    frames, clicks = [time for time, _ in packets_of(target, video=0)], click_times(target)
    assert len(frames) == 50 and len(clicks) == 4
    assert 1 <= frames[25] - frames[0] < 1.1
    assert clicks[2:] - clicks[:2] == pytest.approx(frames[25] - frames[0], abs=0.015)


def test_a_pause_between_joined_parts_is_no_damage_but_lost_packets_are(tmp_path):
    one, other = (part(tmp_path / "a.ts", "aac", sweep(2, 48_000), at, "libx264") for at in (1, 5))
    assert len(read(one + other)[0]) / 48_000 == pytest.approx(6, abs=0.1)
    with pytest.raises(FileError, match="damaged at"):
        read(one[: 188 * 80] + one[188 * 130 :])


def test_a_programme_that_starts_midway_is_not_passed_over(tmp_path):
    other = {"mpegts_start_pid": "512", "mpegts_pmt_start_pid": "768", "mpegts_service_id": "5"}
    parts = [
        make(tmp_path / "a.ts", "mp2", sweep(12, 32_000), 32_000, options=options).read_bytes()
        for options in ({}, other)
    ]
    with pytest.raises(FileError, match="another programme after 12"):
        read(b"".join(parts))


def link(path, codec, rate, channels):
    options = {"strict": "experimental"}
    return make(path, codec, sweep(1, rate, channels), rate, codec_options=options).read_bytes()


@pytest.mark.parametrize(
    "links",
    [
        [("vorbis", 44_100, 2), ("vorbis", 22_050, 2)],
        [("flac", 16_000, 1), ("flac", 48_000, 2), ("flac", 16_000, 1)],
        [("libopus", 48_000, 2), ("vorbis", 48_000, 2)],
    ],
)
def test_chained_ogg_streams_are_read_at_their_best_rate(tmp_path, links):
    path, parts = tmp_path / "a.ogg", []
    best_rate, most_channels = max(one[1] for one in links), max(one[2] for one in links)
    data = b""
    for codec, rate, channels in links:
        data += link(path, codec, rate, channels)
        alone = resample(read(path)[0], rate, best_rate)
        parts.append(alone[:, 0] if channels == 2 else alone * 0.5**0.5)
    path.write_bytes(data)
    audio, rate = read(path)
    wanted = np.concatenate(parts)
    assert (rate, audio.shape[1]) == (best_rate, most_channels)
    assert len(audio) == len(wanted) and snr_db(wanted, audio[:, 0]) > 30
    assert len(read(copy(path, tmp_path / "b.flac").path)[0]) == len(audio)
    for cut in (data[:-300], data[: len(data) // 4] + data[len(data) // 4 + 300 :]):
        with pytest.raises(FileError, match="cut short"):
            read(cut)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.aac", "aac")])
def test_a_change_of_rate_midway_is_followed(tmp_path, name, codec):
    data = link(tmp_path / name, codec, 44_100, 2) + link(tmp_path / name, codec, 22_050, 1)
    with Reader(data) as reader:
        assert sum(map(len, reader.blocks())) / reader.rate == pytest.approx(2.08, abs=0.08)
        assert "change midway" in reader.notes[0]
