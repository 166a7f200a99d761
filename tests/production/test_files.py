import io
import os
import threading
import tracemalloc

import numpy as np
import pytest
from audio.media import wav_bytes
from production.ebur128 import lufs, true_peak_db
from production.sounds import conversation, hum
from signals import RATE, si_sdr, speech, white

from unhiss import UnhissError, enhance, enhance_file, read, write
from unhiss.audio import RawPcm

EVERYTHING = {"keep": [(0, 1)], "declip": True, "level": True, "loudness": -16}


def saved(path, sound, rate=RATE):
    write(path, sound, rate)
    return path


def pipe_of(data):
    reading, writing = os.pipe()

    def feed():
        with os.fdopen(writing, "wb") as end:
            end.write(data)

    threading.Thread(target=feed, daemon=True).start()
    return os.fdopen(reading, "rb")


@pytest.mark.parametrize("extension", ["flac", "mp3", "m4a", "opus", "mp2", "mkv"])
def test_the_loudness_is_met_after_encoding(tmp_path, extension):
    source = saved(tmp_path / "a.wav", speech(6, 44_100) + white(6 * 44_100, 0.005), 44_100)
    written = enhance_file(source, tmp_path / f"b.{extension}", method="classic", loudness=-16)
    assert lufs(*read(written.path)) == pytest.approx(-16, abs=0.25)
    assert sorted(tmp_path.iterdir()) == [source, written.path]


def test_a_file_an_array_and_a_pipe_come_out_alike(tmp_path):
    said = conversation()[0]
    pcm = (np.clip(said + hum(len(said), rms=0.005), -0.2, 0.2) * 2**15).astype("<i2")
    options, seen = {"method": "classic", **EVERYTHING}, []
    expected = enhance(pcm, RATE, **options)
    source = saved(tmp_path / "a.wav", pcm)
    enhance_file(source, tmp_path / "b.wav", progress=lambda *each: seen.append(each), **options)
    np.testing.assert_array_equal(read(tmp_path / "b.wav")[0] * 2**15, expected)
    assert true_peak_db(expected / 2**15, RATE) <= -1
    assert seen == sorted(seen) and seen[-1] == (16, 16)

    enhance_file(io.BytesIO(source.read_bytes()), tmp_path / "c.wav", **options)
    with pipe_of(wav_bytes(pcm.tobytes(), size=0x7FFFF000)) as pipe:  # as SoX writes it
        enhance_file(pipe, tmp_path / "d.wav", **options)
    for name in ("c.wav", "d.wav"):
        np.testing.assert_array_equal(read(tmp_path / name)[0] * 2**15, expected)
    assert (tmp_path / "d.wav").stat().st_mode == source.stat().st_mode
    with pipe_of(pcm.tobytes()) as pipe:
        enhance_file(pipe, piped := io.BytesIO(), raw=RawPcm(RATE, 1), **options)
    assert piped.getvalue() == expected.tobytes()


def test_an_output_in_the_way_is_refused_before_a_pipe_is_spent(tmp_path):
    with pipe_of(b"sound") as pipe:
        with pytest.raises(UnhissError, match="already exists"):
            enhance_file(pipe, saved(tmp_path / "a.wav", white(9)), loudness=-16)
        assert pipe.read() == b"sound"


def test_clipping_is_told_and_then_mended_within_full_scale(tmp_path):
    clean = speech(4) / np.quantile(np.abs(speech(4)), 0.99)
    source = saved(tmp_path / "a.wav", np.clip(clean * 2**15, -(2**15), 2**15 - 1).astype("i2"))
    options = {"method": "classic", "max_reduction_db": 0}
    assert "--declip" in enhance_file(source, tmp_path / "b.wav", **options).warnings[0]
    written = enhance_file(source, tmp_path / "c.wav", declip=True, **options)
    assert not written.warnings and written.notes[0].startswith("Turned down by")
    assert si_sdr(clean, read(written.path)[0]) > si_sdr(clean, read(source)[0]) + 3


def test_a_loudness_out_of_reach_is_told(tmp_path):
    source = saved(tmp_path / "a.wav", speech(4))
    written = enhance_file(source, tmp_path / "b.wav", method="classic", loudness=-5)
    short = float(written.notes[0].split()[3])
    assert lufs(*read(written.path)) == pytest.approx(-5 - short, abs=0.2)


@pytest.mark.parametrize("samples", [0, 1, 100])
def test_a_scrap_is_written(tmp_path, samples):
    source = saved(tmp_path / "a.wav", white(samples))
    for name in ("b.wav", "b.mp3"):
        assert enhance_file(source, tmp_path / name, method="classic", **EVERYTHING).path.exists()
    assert len(read(tmp_path / "b.wav")[0]) == samples


def test_the_sound_waits_on_disk(tmp_path):
    def peak_bytes(minutes):
        source = saved(tmp_path / f"{minutes}.wav", speech(60 * minutes, 8000), 8000)
        tracemalloc.start()
        enhance_file(source, tmp_path / f"{minutes}.au", method="classic", jobs=1, **EVERYTHING)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(0.1)
    assert peak_bytes(15) < 1.2 * peak_bytes(4)


def test_a_stretch_past_the_end_is_told(tmp_path):
    source = saved(tmp_path / "a.wav", speech(2))
    for start, is_told in ((1, False), (4130, True)):
        written = enhance_file(source, tmp_path / f"{start}.wav", keep=[(start, 4200)])
        assert any("after the recording has ended" in note for note in written.notes) == is_told
