"""What users really bring, for every method."""

import numpy as np
import pytest
import soxr
from scipy import signal
from signals import RATE, level_db, live, si_sdr, speech, white

from unhiss import enhance
from unhiss.enhancement.catalogue import CATALOGUE

pytestmark = pytest.mark.parametrize("method", [name for name in CATALOGUE if name != "auto"])

CLEAN = speech(7)
NOISE = white(len(CLEAN))
NOISY = CLEAN + NOISE


def seconds(start, stop):
    return slice(round(start * RATE), round(stop * RATE))


def band(audio, rate, low, high):
    frequency, power = signal.periodogram(audio, rate, "hann")
    return 10 * np.log10(power[(low <= frequency) & (frequency < high)].sum())


def test_it_cleans(method):
    assert si_sdr(CLEAN, enhance(NOISY, RATE, method=method)) > si_sdr(CLEAN, NOISY) + 1.5


def test_zeros_stay_zeros(method):
    assert not enhance(np.zeros(RATE), RATE, method=method).any()
    assert not live(np.zeros(RATE), method=method).any()


@pytest.mark.parametrize("level", [0, 2e-5])
@pytest.mark.parametrize("at", [0, 3.5, 7])
def test_silence_is_not_taken_for_the_noise(method, level, at):
    start, gap = round(at * RATE), white(5 * RATE + 77, level, seed=1)
    output = enhance(np.insert(NOISY, start, gap), RATE, method=method)
    inside = slice(start, start + len(gap))
    assert level or not output[inside].any()
    plain = si_sdr(CLEAN, enhance(NOISY, RATE, method=method))
    assert si_sdr(CLEAN, np.delete(output, inside)) > plain - 0.6


def test_a_live_stream_keeps_its_noise_estimate_through_a_mute(method):
    noise = white(6 * RATE)
    noise[seconds(3, 5)] *= 1e-3
    output = live(noise, method=method)
    assert level_db(output[seconds(5.1, 5.5)]) < level_db(output[seconds(2, 3)]) + 4


@pytest.mark.parametrize("streamed", [False, True])
def test_speech_from_the_first_sample_keeps_its_level(method, streamed):
    start = np.flatnonzero(np.abs(CLEAN) > 0.1)[0]
    clean, noisy = CLEAN[start:], CLEAN[start:] + NOISE[start:] / 3
    output = live(noisy, method=method) if streamed else enhance(noisy, RATE, method=method)
    assert level_db(output[seconds(0, 0.25)]) > level_db(clean[seconds(0, 0.25)]) - 1.5


def test_noise_from_the_first_sample_is_reduced_at_once(method):
    clean = np.pad(CLEAN, (RATE // 2, 2 * RATE))
    noise = white(len(clean))
    output = enhance(clean + noise, RATE, method=method)
    first, later = (level_db(noise) - level_db(output[s]) for s in (seconds(0, 0.2), seconds(8, 9)))
    assert first > min(later - 4, 20)


def test_a_jump_in_the_noise_is_tracked(method):
    noise = white(10 * RATE)
    noise[seconds(4, 10)] *= 10 ** (15 / 20)
    kept = enhance(noise, RATE, method=method)
    before, after = (
        level_db(noise[s]) - level_db(kept[s]) for s in (seconds(2, 4), seconds(8, 10))
    )
    assert after > min(before - 3, 20)


def test_clean_speech_is_almost_unchanged(method):
    clean = speech(talker="cards")
    assert si_sdr(clean, enhance(clean, RATE, method=method)) > (
        25 if method in ("learned", "fast") else 17
    )


def test_a_consonant_after_silence_is_kept(method):
    hiss = signal.lfilter(*signal.butter(4, 4000, "high", fs=RATE), white(RATE // 8, 0.03))
    onset = np.flatnonzero(np.abs(CLEAN) > 0.1)[0]
    word = np.concatenate([np.zeros(RATE), hiss * signal.get_window(("tukey", 0.5), len(hiss))])
    clean = np.concatenate([word, CLEAN[onset:]])
    output = enhance(clean + white(len(clean), 2e-4), RATE, method=method)
    assert level_db(output[seconds(1, 1.125)]) > level_db(clean[seconds(1, 1.125)]) - 1.5


@pytest.mark.parametrize("scale", [1e-3, 32768])
def test_level_does_not_matter(method, scale):
    plain = enhance(NOISY, RATE, method=method)
    assert level_db(enhance(NOISY * scale, RATE, method=method) / scale - plain) < -75


def test_a_dc_offset_does_not_matter(method):
    plain = si_sdr(CLEAN, enhance(NOISY, RATE, method=method))
    assert si_sdr(CLEAN, enhance(NOISY + 0.3, RATE, method=method)) > plain - 0.2


def test_hum_and_rumble_are_removed(method):
    time = np.arange(len(CLEAN) + 3 * RATE) / RATE
    hum = sum(0.03 / n * np.sin(2 * np.pi * 50 * n * time) for n in (1, 2, 3, 5))
    rumble = signal.lfilter(*signal.butter(2, 60, fs=RATE), white(len(time), 0.3))
    for noise in (hum, rumble):
        noisy = np.pad(CLEAN, (0, 3 * RATE)) + noise + white(len(time), 1e-3)
        assert level_db(enhance(noisy, RATE, method=method)[-RATE:]) < level_db(noise) - 7


@pytest.mark.parametrize("length", [0, 1, 100, 513, 20_011])
def test_any_length_comes_back(method, length):
    output = enhance(NOISY[:length], RATE, method=method)
    assert output.shape == (length,)
    assert np.isfinite(output).all()


def test_the_tail_is_intact(method):
    end = 2 * RATE + np.argmax(np.abs(CLEAN[2 * RATE :])) + 7
    output = enhance((CLEAN + NOISE / 10)[:end], RATE, method=method)
    assert level_db(output[-100:] - CLEAN[end - 100 : end]) < level_db(CLEAN[end - 100 : end]) - 12


def test_stereo_keeps_the_talker_in_place(method):
    def run(*channels):
        return enhance(np.stack(channels, axis=1), RATE, method=method).T

    left, right = run(NOISY, NOISY)
    assert np.array_equal(left, right)
    left, right = run(NOISY, 0 * NOISY)
    assert not right.any()
    assert level_db(left - enhance(NOISY, RATE, method=method)) < -75
    left, right = run(NOISY, CLEAN / 2 + white(len(CLEAN), seed=1))
    assert 20 * np.log10((right @ CLEAN) / (left @ CLEAN)) == pytest.approx(-6, abs=1)


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 44_100, 48_000, 96_000, 192_000])
def test_every_rate_is_cleaned(method, rate):
    clean = np.pad(speech(3, rate), (0, rate))
    noisy = clean + white(len(clean), 0.025 * np.sqrt(rate / RATE))
    output = enhance(noisy, rate, method=method)
    assert si_sdr(clean, output) > si_sdr(clean, noisy) + 1.5
    treble = (rate / 4, rate / 2)
    assert band(output[-rate // 2 :], rate, *treble) < band(noisy[-rate // 2 :], rate, *treble) - 7


def test_the_treble_of_the_voice_is_kept(method):
    # Played faster, the clip's fricatives reach past 8 kHz.
    clean = soxr.resample(speech(talker="cards"), 21_000, 48_000)
    output = enhance(clean + white(len(clean), 3e-4), 48_000, method=method)
    assert band(output, 48_000, 8000, 10_000) > band(clean, 48_000, 8000, 10_000) - 3


def test_a_stream_comes_close_to_the_whole(method):
    clean = speech(10)
    noisy = clean + white(len(clean))
    assert (
        si_sdr(clean, live(noisy, method=method))
        > si_sdr(clean, enhance(noisy, RATE, method=method)) - 1.5
    )


def test_the_reduction_can_be_capped(method):
    capped = enhance(NOISE, RATE, method=method, max_reduction_db=6)
    assert -6.1 < level_db(capped) - level_db(NOISE) < -4
    assert np.array_equal(enhance(NOISY, RATE, method=method, max_reduction_db=0), NOISY)
