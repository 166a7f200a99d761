import numpy as np
import pytest

from unhiss import UnhissError
from unhiss.measures import mix, score

NOISE = np.random.default_rng(0).normal(size=20000)


@pytest.mark.parametrize("snr_db", [-30, 0, 7.5, 60])
@pytest.mark.parametrize("noise_length", [777, 8000, 20000])
def test_the_snr_is_exact_and_the_noise_looped_or_cut(talk, snr_db, noise_length):
    speech, noise = talk(1), NOISE[:noise_length].copy()
    speech.flags.writeable = noise.flags.writeable = False
    added = mix(speech, noise, snr_db) - speech
    assert 10 * np.log10(speech @ speech / (added @ added)) == pytest.approx(snr_db, abs=1e-9)
    np.testing.assert_allclose(added / added[0], np.resize(noise, 8000) / noise[0], atol=1e-8)


@pytest.mark.parametrize("snr_db", [-10, 80])
def test_integer_speech_comes_back_as_unclipped_floats(talk, snr_db):
    speech = (talk(1) * 100_000).astype(np.int16)
    noisy = mix(speech, (NOISE * 5000).astype(np.int16), snr_db)
    assert noisy.dtype == np.float32
    assert score(speech, noisy, 8000, measures="snr")["snr"] == pytest.approx(snr_db, abs=1e-3)


def test_channels_and_layout_follow_the_speech(talk):
    speech = np.column_stack([talk(1), 0.1 * talk(1, seed=1)])
    noisy = mix(speech, NOISE, 5)
    np.testing.assert_allclose(*(noisy - speech).T, atol=1e-12)
    assert score(speech, noisy, 8000, measures="snr")["snr"] == pytest.approx(5)
    np.testing.assert_allclose(mix(speech.T, NOISE, 5), noisy.T)
    assert mix(speech[:, 0], NOISE.reshape(-1, 2), 5).shape == (8000,)


@pytest.mark.parametrize(
    ("speech", "noise", "snr_db", "cause"),
    [
        (0 * NOISE, NOISE, 0, "speech is empty or silent"),
        ([], NOISE, 0, "speech is empty or silent"),
        (NOISE, [], 0, "noise is empty or silent"),
        (NOISE, np.pad(NOISE, (20000, 0)), 0, "noise is empty or silent"),
        (NOISE, NOISE * np.inf, 0, "the noise: audio holds NaN or infinity"),
        (NOISE, NOISE, np.nan, "SNR must be"),
        (NOISE, NOISE, "5", "SNR must be"),
        (NOISE.reshape(-1, 2), NOISE.reshape(-1, 4), 0, "4 channels"),
    ],
)
def test_errors_name_the_cause(speech, noise, snr_db, cause):
    with pytest.raises(UnhissError, match=cause):
        mix(speech, noise, snr_db)
