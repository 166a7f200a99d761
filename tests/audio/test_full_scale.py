from functools import partial

import numpy as np
import pytest
from audio.media import Gain, Pipe, copy, make, pcm16, snr_db, sweep, wav_bytes
from scipy.signal import resample_poly

from unhiss.audio import Limiter, read, rewrite, write

RATE = 16_000
QUIET = sweep(3, RATE, 2)
SHOUT = QUIET * (1 + 7 * np.exp(-(((np.arange(len(QUIET))[:, None] - RATE) / 800) ** 2))).astype(
    "f4"
)
AWAY = np.r_[: RATE - 2000, 2 * RATE : len(QUIET)]


def limited(audio, sizes, rate=RATE, **options):
    limiter = Limiter(rate, audio.shape[1], **options)
    blocks = np.split(audio, np.cumsum(sizes))
    return np.concatenate([*map(limiter.process, blocks), limiter.flush()])


def flat_tops(audio):
    top = np.abs(audio) >= min(np.abs(audio).max(), 1) - 1e-6
    return np.count_nonzero(top[1:] & top[:-1])


@pytest.mark.parametrize("true_peak", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_no_peak_passes_and_block_sizes_change_nothing(seed, true_peak):
    rng = np.random.default_rng(seed)
    audio = rng.standard_t(2, (rng.choice([1, 50, 9000]), 2)).astype("f4") * 10 ** rng.uniform(
        -2, 4
    )
    how = {"ceiling_db": -1, "true_peak": true_peak, "attack_seconds": rng.choice([0, 0.005])}
    whole = limited(audio, [0], **how)
    assert whole.shape == audio.shape and np.abs(whole).max() <= 10 ** (-1 / 20)
    np.testing.assert_array_equal(limited(audio, rng.integers(0, 300, 60), **how), whole)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_peaks_between_the_samples_count_if_asked(rate):
    envelope = np.hanning(rate)[:, None]
    audio = (1.2 * envelope * np.sin(np.pi / 2 * np.arange(rate) + np.pi / 4)[:, None]).astype("f4")
    np.testing.assert_array_equal(limited(audio, [0], rate, ceiling_db=-1), audio)
    result = limited(audio, [0], rate, ceiling_db=-1, true_peak=True)
    assert -1.3 < 20 * np.log10(np.abs(resample_poly(result, 8, 1)).max()) <= -1


@pytest.mark.parametrize("name", ["b.flac", "b.mp3", "b.m4a"])
def test_a_float_recording_is_limited_with_a_note(tmp_path, name):
    written = copy(make(tmp_path / "a.wav", "pcm_f32le", SHOUT, RATE), tmp_path / name)
    result = read(written.path)[0]
    assert "limited, by up to 10." in written.notes[0]
    assert np.abs(result).max() < 1.1 and not flat_tops(result)
    assert snr_db(SHOUT[AWAY], result[AWAY]) > (120 if name == "b.flac" else 20)


def test_floats_stay_as_loud_as_they_were(tmp_path):
    written = copy(make(tmp_path / "a.wav", "pcm_f32le", SHOUT, RATE), tmp_path / "b.wav")
    np.testing.assert_array_equal(read(written.path)[0], SHOUT)
    assert written.notes == ()


@pytest.mark.parametrize("wrap", [bytes, Pipe])
def test_peaks_that_rise_are_limited_and_the_rest_is_exact(wrap):
    data, out = pcm16(SHOUT / 4), Pipe()
    written = rewrite(wrap(wav_bytes(data, channels=2)), out, partial(Gain, gain=2))
    before, after = (np.frombuffer(d, "<i2").reshape(-1, 2) for d in (data, out.written[44:]))
    np.testing.assert_array_equal(after[AWAY], 2 * before[AWAY])
    assert "limited" in written.notes[0]
    assert np.abs(after.astype(int)).max() < 32_767


def test_full_scale_itself_is_left_alone():
    data, out = np.tile(np.array([-32_768, 32_767], "<i2"), 500).tobytes(), Pipe()
    assert copy(wav_bytes(data), out).notes == ()
    assert out.written[44:] == data


def test_write_warns(tmp_path):
    with pytest.warns(UserWarning, match=r"a\.flac: Peaks past full scale were limited"):
        write(tmp_path / "a.flac", SHOUT, RATE)
    assert not flat_tops(read(tmp_path / "a.flac")[0])
