import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from production.ebur128 import lufs, true_peak_db
from production.sounds import conversation, in_blocks
from scipy.signal import sosfilt
from signals import RATE, level_db, speech, white

from unhiss import UnhissError, enhance
from unhiss.audio.true_peak import REACH, interpolators, true_peaks
from unhiss.dsp.processors import run_whole
from unhiss.production import levelling
from unhiss.production.gain import Gain
from unhiss.production.loudness import foreseen, integrated, limiter
from unhiss.production.mastering import plan_mastering
from unhiss.production.meter import channel_weights, k_weighting, measure


def undenoised(audio, rate=RATE, **options):
    return enhance(audio, rate, method="classic", max_reduction_db=0, **options)


@pytest.mark.parametrize(
    ("target", "rate", "channels", "scale"),
    [(-23, 8000, 1, 1e-3), (-16, 44_100, 2, 3e4), (-14, 48_000, 1, 1), (-16, RATE, 1, 1)],
)
def test_the_loudness_is_met_under_the_ceiling(target, rate, channels, scale):
    sound = np.pad(speech(8, rate), (0, 2 * rate))
    sound[rate] = 1  # a click, for the limiter
    noisy = scale * (sound[:, None] + white((len(sound), channels), 0.003))
    result = enhance(noisy, rate, method="classic", loudness=target)
    assert lufs(result, rate) == pytest.approx(target, abs=0.3)
    assert true_peak_db(result, rate) <= -1


@pytest.mark.parametrize("talker", ["austen", "cards"])
def test_the_loudness_is_met_or_its_shortfall_known_however_hard_the_limiter_works(talker):
    sound = speech(6, talker=talker)[:, None]
    for target in (-14, -13, -12, -11):
        processor, notes = plan_mastering(sound, RATE, [1], loudness=target)
        short = target - lufs(run_whole(processor, sound), RATE)
        assert short == pytest.approx(float(notes[0].split()[3]) if notes else 0, abs=0.5)


@pytest.mark.parametrize("samples", [0, 1, 100, RATE])
def test_silence_and_scraps_pass_through_every_option(samples):
    options = {"loudness": -16, "level": True, "declip": True, "keep": [(0.001, 0.002)]}
    assert not enhance(np.zeros(samples), RATE, method="classic", **options).any()
    result = enhance(white(samples), RATE, method="classic", **options)
    assert result.shape == (samples,) and np.abs(result).max(initial=0) < 0.9


@pytest.mark.parametrize("loudness", [16, 0, -200, np.nan, "-16"])
def test_a_loudness_out_of_range_is_refused(loudness):
    with pytest.raises(UnhissError, match="podcasts use -16"):
        enhance(white(100), RATE, loudness=loudness)


def test_talkers_are_evened_out_by_steady_gains_and_pauses_are_not_lifted():
    said, who = conversation()
    said += white(len(said), 1e-4)
    result = undenoised(said, level=True)
    assert abs(level_db(result[who == 0]) - level_db(result[who == 1])) < 2.5
    pauses = np.roll(who == 2, RATE // 8) & np.roll(who == 2, -RATE // 8)
    assert level_db(result[pauses]) <= level_db(said[pauses]) + 0.1
    for turn, made in zip(said.reshape(4, -1), result.reshape(4, -1), strict=True):
        is_voice = np.abs(turn) > turn.std()
        assert np.std(20 * np.log10(made[is_voice] / turn[is_voice])) < 1


def test_one_talker_noise_alone_and_a_kept_jingle_are_not_ridden():
    for sound in (speech(20), white(5 * RATE)):
        np.testing.assert_array_equal(undenoised(sound, level=True), sound)
    said = conversation()[0]
    result = undenoised(said, level=True, keep=[(4, 7)])
    np.testing.assert_array_equal(result[4 * RATE : 7 * RATE], said[4 * RATE : 7 * RATE])
    assert level_db(result[12 * RATE :]) > level_db(said[12 * RATE :]) + 10


def test_block_sizes_change_nothing():
    said = conversation()[0][:, None]

    def mastered(seed):
        mastering = plan_mastering(said, RATE, [1], level=True, loudness=-14)
        return in_blocks(mastering.processor, said, seed)

    np.testing.assert_array_equal(mastered(1), mastered(2))


def test_the_meter_agrees_with_scipy_and_with_ffmpeg():
    rate, weights = 48_000, channel_weights(["FL", "FR", "FC", "LFE", "BL", "BR"])
    sound = speech(4, rate)[:, None] * np.float32([1, 0.5, 0.2, 3, 2, 0])
    power, peaks = measure(np.array_split(sound, 7), rate, weights)
    expected = sosfilt(k_weighting(rate), sound, axis=0) ** 2 @ weights
    np.testing.assert_allclose(power, expected.reshape(len(power), -1).mean(axis=1), rtol=1e-4)
    np.testing.assert_array_equal(peaks, np.abs(sound).reshape(len(peaks), -1).max(axis=1))
    assert integrated(power) == pytest.approx(lufs(sound, rate, "5.1"), abs=0.05)


def test_the_gain_and_the_true_peaks_agree_with_numpy():
    sound, gains = white((5000, 2), 0.3), np.float32([1, 3, 0.5, 2])
    expected = sound * np.interp(np.arange(5000) / 700, range(4), gains)[:, None]
    np.testing.assert_allclose(run_whole(Gain(gains, 700, 2), sound), expected, rtol=1e-5)
    taps = interpolators(RATE)
    between = sliding_window_view(sound, 2 * REACH + 1, axis=0) @ taps.T
    expected = np.abs(np.dstack([sound[REACH:-REACH], between])).max(axis=(1, 2))
    np.testing.assert_allclose(true_peaks(sound, taps), expected, rtol=1e-5)


def test_the_foreseen_loudness_is_plain_without_peaks_and_the_limiters_with_them():
    sound = speech(6)[:, None]
    power, peaks = measure([sound], RATE, [1])
    assert foreseen(power, peaks, 0.5) == pytest.approx(integrated(power / 4), abs=1e-3)
    limited = run_whole(limiter(RATE, 1), 4 * sound)
    assert foreseen(power, peaks, 4) == pytest.approx(lufs(limited, RATE), abs=0.25)


@pytest.mark.parametrize("seed", range(5))
def test_the_turns_are_the_cheapest_of_all(seed):
    rng = np.random.default_rng(seed)
    heard, misfit = rng.integers(-1, 4, 7).astype(np.int8), rng.random((4, 3))
    changes, starts, costs = rng.random(7, np.float32) / 2, np.zeros(7, np.int32), np.zeros(3)
    levelling._best_starts(heard, changes, misfit, costs, np.zeros(3, np.int32), starts)
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    is_new = np.diff(paths, prepend=paths[:, :1]) != 0
    totals = (misfit[heard, paths] * (heard >= 0) + changes * is_new).sum(axis=1)
    assert costs.min() == pytest.approx(totals.min())
    assert starts[-1] == np.flatnonzero(is_new[totals.argmin()]).max(initial=0)
