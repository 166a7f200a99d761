import numpy as np
import pytest
from scipy.signal import butter, istft, sosfilt, stft

from unhiss.measures import DelayWarning, mix, score

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def delayed(signal, samples):
    return np.pad(signal, (samples, 0)) if samples > 0 else signal[-samples:]


def subtracted(noisy):
    spectra = stft(noisy)[2]
    power = abs(spectra) ** 2
    gain = np.maximum(1 - 3 * np.median(power, axis=1, keepdims=True) / power, 0.02)
    return istft(gain * spectra)[1][: len(noisy)]


@pytest.mark.parametrize("rate", [8000, 48000])
@pytest.mark.parametrize("seconds", [0.0004, -0.0004, 0.032, -0.1, 1.0, -1.0])
def test_a_delay_is_named_and_removed(pair, rate, seconds):
    x, y = pair(3, rate)
    samples = round(seconds * rate)
    message = f"{abs(samples)} samples .* {'late' if samples > 0 else 'early'}"
    with pytest.warns(DelayWarning, match=message) as caught:
        scores = score(x, delayed(y, samples), rate, measures="snr")
    assert (caught[0].message.samples, caught[0].filename) == (samples, __file__)
    start = max(-samples, 0)
    assert scores == score(x[start:], y[start:], rate, measures="snr")
    assert score(x, delayed(y, samples), rate, measures="snr", align=False)["snr"] < 5


def test_a_delay_is_found_in_heavy_noise_inverted_and_after_a_long_silence(talk):
    x = np.pad(talk(6), (30 * 8000, 0))
    y = -mix(x, np.random.default_rng(0).normal(size=len(x)), -10)
    with pytest.warns(DelayWarning, match="123 samples"):
        score(x, delayed(y, 123), 8000, measures="snr")


@pytest.mark.parametrize("seed", range(12))
def test_an_undelayed_pair_is_left_alone(talk, seed):
    rng = np.random.default_rng(seed)
    x = talk(rng.uniform(0.5, 3), seed=seed)
    white, tone = rng.normal(size=len(x)), np.sin(0.3 * np.arange(len(x)))
    other = talk(3, seed=seed + 50)[: len(x)]
    noisy = [mix(x, noise, -10) for noise in (white, tone, other)]
    loud_echo = mix(x, np.roll(x, 900), -10)
    rumble_cut = sosfilt(butter(2, 60, "highpass", fs=8000, output="sos"), x)
    pairs = [(x, y) for y in (*noisy, *map(subtracted, noisy), loud_echo, rumble_cut, -x, white)]
    looped = np.tile(x[:2000], 8)
    pairs += [(tone, mix(tone, white, 0)), (looped, mix(looped, white, 0))]
    for clean, processed in pairs:
        unaligned = score(clean, processed, 8000, measures="snr", align=False)
        assert score(clean, processed, 8000, measures="snr") == unaligned
