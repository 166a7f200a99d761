import numpy as np
import pytest
from scipy.signal import fftconvolve, lfilter
from signals import RATE, speech, white

from unhiss.production.audit import Audit

CLEAN = speech(30)
BURST = slice(10 * RATE, 20 * RATE)


def audited(original, cleaned, block=70_001, keep=()):
    original, cleaned = (sound.reshape(len(sound), -1) for sound in (original, cleaned))
    audit = Audit(RATE, original.shape[1], keep)
    for start in range(0, len(original), block):
        audit.add(original[start : start + block], cleaned[start : start + block])
    return audit.finish()


def drowned(snr_db, kept):
    noise, cleaned = white(len(CLEAN), 0.001), CLEAN.copy()
    noise[BURST] *= 50 * 10 ** (-snr_db / 20)
    cleaned[BURST] *= kept
    return CLEAN + noise, cleaned + noise / 100


@pytest.mark.parametrize("left_db", [-6, -12, -40])
def test_the_snrs_are_true_however_much_noise_is_left(left_db):
    clean, noise = CLEAN * (np.arange(len(CLEAN)) > 3 * RATE), white(len(CLEAN))
    found = audited(clean + noise + 0.1, clean + noise * 10 ** (left_db / 20))
    snr_db = 20 * np.log10(clean.std() / noise.std())
    assert found.snr_before_db == pytest.approx(snr_db, abs=0.5)
    assert found.snr_after_db == pytest.approx(snr_db - left_db, abs=0.5)


def test_a_good_channel_beside_a_bad_one_raises_the_snr():
    clean, noise = CLEAN * (np.arange(len(CLEAN)) > 3 * RATE), white(len(CLEAN))
    bad, good = clean + noise, CLEAN[::-1] + noise / 1000
    alone = audited(bad, clean + noise / 100).snr_before_db
    both = audited(np.stack([bad, good], 1), np.stack([clean + noise / 100, good], 1))
    assert both.snr_before_db == pytest.approx(alone + 3.3, abs=1)


@pytest.mark.parametrize("kept", [0, 0.3])
def test_erased_speech_is_given_its_times(kept):
    found = audited(*drowned(-13, kept))
    np.testing.assert_allclose(found.lost, [(10, 20)], atol=0.5)
    assert "at 0:10-0:20," in found.loss
    assert audited(*drowned(-13, kept), block=999) == found
    assert audited(*drowned(-13, kept), keep=((9, 21),)).lost == ()
    assert audited(*(sound[BURST] for sound in drowned(-13, kept))).lost == ((0, 10),)


def test_a_voice_that_was_taken_for_noise_is_a_loss():
    cleaned = CLEAN.copy()
    cleaned[BURST] /= 100
    (start, stop), *_ = audited(CLEAN, cleaned).lost
    assert 10 <= start < stop - 2 < 18


def test_each_of_two_channels_is_judged():
    pairs = zip((10 * CLEAN, 10 * CLEAN), drowned(-13, 0), strict=True)
    assert len(audited(*(np.stack(pair, axis=1) for pair in pairs)).lost) == 1
    unused = white(len(CLEAN), 1e-3)
    assert not audited(np.stack([CLEAN, unused], 1), np.stack([CLEAN, unused / 100], 1)).lost


def test_bearable_noise_rumble_and_echo_are_no_loss():
    assert not audited(*drowned(0, 0.8)).lost
    rumble = np.sin(2 * np.pi * 35 * np.arange(len(CLEAN), dtype=np.float32) / RATE) / 2
    assert not audited(CLEAN + rumble, CLEAN).lost
    tail = white(RATE) * 10 ** (-3 * np.arange(RATE) / RATE)
    echo = fftconvolve(CLEAN, tail)[: len(CLEAN)]
    found = audited(CLEAN + 2 * CLEAN.std() / echo.std() * echo, CLEAN)
    assert not found.lost and found.snr_before_db > 4


def test_clipping_is_counted():
    clipped = np.clip(CLEAN, *np.quantile(CLEAN, [0.005, 0.995]))
    assert audited(clipped, clipped).clipped_share == pytest.approx(0.01, rel=0.05)
    assert not audited(CLEAN, CLEAN).is_clipped


def test_the_cells_agree_with_scipy():
    original, cleaned = white((2, RATE, 1))
    audit = Audit(RATE, 1)
    audit.add(original, cleaned)
    audit.measure()
    whole = np.array([original, cleaned, original - cleaned]).reshape(3, 10, -1)
    band = lfilter([1, -2, 1], np.poly([0.75, 0.75]), whole[1:].reshape(2, -1, 4).mean(axis=2))
    expected = [*whole.var(axis=2), *(band.reshape(2, 10, -1) ** 2).mean(axis=2)]
    np.testing.assert_allclose(audit.cells().sum(axis=1).T, expected, rtol=1e-3)
