import numpy as np
import pytest
from production.sounds import hum, in_blocks
from signals import RATE, si_sdr, speech, white

from unhiss import UnhissError, enhance
from unhiss.dsp.clipping import clipped_places
from unhiss.dsp.processors import run_whole
from unhiss.production.declipping import declipper


def declipped(audio, rate=RATE):
    return enhance(audio, rate, method="classic", max_reduction_db=0, declip=True)


@pytest.mark.parametrize("transposed", [False, True])
def test_kept_stretches_are_the_input_and_the_rest_is_cleaned_without_them(transposed):
    noisy = (speech(6) + hum(6 * RATE))[:, None] + white((6 * RATE, 2)).astype(float) / 3
    keep, time = [(5, np.inf), (0, 1), (2.5, 3), (2.9, 3.25)], np.arange(len(noisy)) / RATE
    result = enhance(noisy.T if transposed else noisy, RATE, method="classic", keep=keep)
    result = result.T if transposed else result

    def within(margin):
        return np.any([(time >= a - margin) & (time < b + margin) for a, b in keep], axis=0)

    plain = enhance(noisy * ~within(0)[:, None], RATE, method="classic")
    np.testing.assert_array_equal(result[within(0)], noisy[within(0)])
    np.testing.assert_array_equal(result[~within(0.051)], plain[~within(0.051)])
    fade = slice(RATE, RATE + RATE // 20)
    share = (result - noisy)[fade, 0] / (plain - noisy)[fade, 0]
    np.testing.assert_allclose(share, np.linspace(0, 1, len(share)), atol=0.02)


def test_a_jingle_is_not_learnt_as_the_noise():
    clean = speech(3)
    noisy = clean + white(len(clean), 0.004)
    result = enhance(np.concatenate([white(4 * RATE, 0.2), noisy]), RATE, keep=[(0, 4)])
    alone = si_sdr(clean[:RATE], enhance(noisy, RATE)[:RATE])
    assert si_sdr(clean[:RATE], result[4 * RATE : 5 * RATE]) > min(alone - 3, 20)


@pytest.mark.parametrize("keep", [(0, 1), [(2, 1)], [(-1, 1)], [(0, np.nan)], "0-1", [("0", "1")]])
def test_a_bad_stretch_is_refused(keep):
    with pytest.raises(UnhissError, match="keep"):
        enhance(white(100), RATE, keep=keep)


@pytest.mark.parametrize(
    ("rate", "scale", "lower"), [(RATE, 1, 1), (48_000, 1e-3, 0.8), (8000, 3e4, 9)]
)
def test_clipped_peaks_are_rebuilt_and_nothing_else_changes(rate, scale, lower):
    clean = speech(4, rate) * np.float32(scale)
    rail = np.quantile(np.abs(clean), 0.99)
    clipped = np.clip(clean, -lower * rail, rail).astype(np.float32)
    result = declipped(clipped, rate)
    assert si_sdr(clean, result) > si_sdr(clean, clipped) + 5
    is_whole = (-0.998 * lower * rail < clean) & (clean < 0.998 * rail)
    np.testing.assert_array_equal(result[is_whole], clean[is_whole])


def test_integers_are_turned_down_and_not_clipped_again():
    clean = speech(4) / np.quantile(np.abs(speech(4)), 0.99)
    clipped = np.clip(clean * 2**15, -(2**15), 2**15 - 1).astype(np.int16)
    assert si_sdr(clean, declipped(clipped) / 2**15) > si_sdr(clean, clipped / 2**15) + 3


def test_whole_sound_is_not_taken_for_clipped():
    tones = [np.sin(2 * np.pi * hertz * np.arange(48_000) / 48_000) for hertz in (50, 1000, 6000)]
    sounds = [speech(8), speech(4, talker="cards"), white(RATE), hum(RATE), *tones, np.ones(9)]
    sounds.append(np.random.default_rng(0).triangular(-1, 0, 1, RATE) / 2**15)  # dither
    for sound in sounds:
        for steps in (2**7, 2**15):
            assert not len(clipped_places(np.round(sound * steps).astype(np.float32)))


def test_blocks_and_threads_change_nothing():
    clipped = np.clip(speech(18), -0.2, 0.2)[:, None]
    whole = run_whole(declipper(RATE, 1, 1), clipped)
    np.testing.assert_array_equal(in_blocks(declipper(RATE, 1, 3), clipped, 0), whole)
