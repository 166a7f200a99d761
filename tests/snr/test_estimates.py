"""What every method does with the audio that users bring."""

import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest
import signals
from scipy.signal import lfilter
from signals import RATE

import unhiss
from training.snr_calibration import fingerprint
from unhiss import estimate_snr
from unhiss.audio import resample
from unhiss.snr import METHODS, SnrMeter, estimate_snr_file
from unhiss.snr.calibration import shipped_calibration

every_method = pytest.mark.parametrize("method", METHODS)


def noisy(snr_db=10, seconds=5, rate=RATE):
    speech = signals.speech(seconds, rate)
    return unhiss.mix(speech, signals.white(len(speech)), snr_db)


def test_the_calibration_is_for_this_enhancer():
    assert fingerprint() == pytest.approx(shipped_calibration().fingerprint, abs=0.003), (
        "The default enhancer has changed: run `python -m training.snr_calibration`."
    )


@pytest.mark.parametrize("method, error", [("auto", 1.5), ("vq", 3), ("gmm", 3), ("wada", 5)])
@pytest.mark.parametrize("snr_db", [2, 15])
@pytest.mark.parametrize("rate", [8000, 16_000])
def test_white_noise(method, error, snr_db, rate):
    estimate = estimate_snr(noisy(snr_db, rate=rate), rate, method=method)
    assert estimate.db == pytest.approx(snr_db, abs=error)
    assert estimate.low < estimate.db < estimate.high


@pytest.mark.parametrize("kind", ["coloured", "hum", "swelling", "infrasound"])
def test_other_noise_and_its_level(kind):
    speech, time = signals.speech(5), np.arange(5 * RATE) / RATE
    coloured = lfilter([1], [1, -0.9], signals.white(len(time)))
    noise = {
        "coloured": coloured,
        "hum": sum(np.sin(2 * np.pi * 50 * n * time) / n for n in (1, 2, 3)) + coloured,
        "swelling": coloured * (1 + 0.6 * np.sin(2 * time)),
        "infrasound": np.sin(2 * np.pi * 4 * time) + 5 * coloured,
    }[kind]
    estimate = estimate_snr(unhiss.mix(speech, noise, 8), RATE)
    assert estimate.db == pytest.approx(8, abs=2)
    assert estimate.speech_dbfs == pytest.approx(signals.level_db(speech), abs=0.7)
    assert estimate.speech_dbfs - estimate.noise_dbfs == pytest.approx(estimate.db)


CHANGES = {
    "padded": lambda x: np.pad(x, (RATE + 7, 3 * RATE)),
    "paused": lambda x: np.insert(x, 40_000, np.zeros(2 * RATE)),
    "offset": lambda x: x + 0.3,
    "offset, then padded": lambda x: np.pad(x + 0.5, RATE),
    "padded, then offset": lambda x: np.pad(x, RATE) + 0.5,
    "quiet": lambda x: x * 1e-3,
    "loud": lambda x: x * 32768,
    "int16": lambda x: np.round(x * 32768).astype(np.int16),
    "stereo": lambda x: np.column_stack([x, -x]),
    "channels first": lambda x: np.stack([x, x]),
    "a dead channel": lambda x: np.column_stack([0 * x, x]),
}


@every_method
def test_what_does_not_matter(method):
    audio = noisy()
    plain = estimate_snr(audio, RATE, method=method)
    for name, change in CHANGES.items():
        changed = estimate_snr(change(audio), RATE, method=method)
        assert changed.db == pytest.approx(plain.db, abs=0.1), name
        assert changed.clipped_share == 0, name


@every_method
@pytest.mark.parametrize("rate, others", [(8000, [11_025, 16_000]), (16_000, [44_100, 96_000])])
def test_another_rate(method, rate, others):
    audio = noisy(15, 3, rate)
    plain = estimate_snr(audio, rate, method=method).db
    for other in others:
        changed = estimate_snr(resample(audio, rate, other), other, method=method)
        assert changed.db == pytest.approx(plain, abs=0.9)


def test_a_muted_microphone_is_not_the_noise():
    audio, hush = noisy(), signals.white(2 * RATE, rms=2e-5)
    muted = estimate_snr(np.concatenate([hush, audio, hush]), RATE)
    assert muted.db == pytest.approx(estimate_snr(audio, RATE).db, abs=1)


@every_method
def test_block_sizes_do_not_matter(method):
    audio = np.insert(noisy(seconds=11), 70_000, np.zeros(5000))
    meter = SnrMeter(RATE, method=method)
    for block in np.split(audio, np.sort(np.random.default_rng(0).integers(len(audio), size=200))):
        meter.add(block)
    whole = estimate_snr(audio, RATE, method=method)
    assert astuple(meter.finish())[:-2] == pytest.approx(astuple(whole)[:-2], abs=1e-4)
    with pytest.raises(unhiss.UnhissError, match="finished"):
        meter.add(audio)


@every_method
def test_clipping_is_reported_and_widens_the_interval(method):
    audio = noisy()
    limit = np.quantile(np.abs(audio), 0.97)
    plain, clipped = (
        estimate_snr(x, RATE, method=method) for x in (audio, np.clip(audio, -limit, limit))
    )
    assert clipped.clipped_share == pytest.approx(0.03, abs=1e-3)
    assert clipped.high - clipped.low > plain.high - plain.low + 2
    assert clipped.low < 10 < clipped.high


@every_method
@pytest.mark.parametrize(
    "audio, cause",
    [
        (np.zeros(RATE), "silent"),
        (np.full((RATE, 2), 0.2), "silent"),
        (np.pad(signals.white(800), RATE), "silent apart from 0.05 s"),
        (signals.white(RATE // 2 - 1), "too short"),
        (np.zeros(0), "too short"),
        (np.full(RATE, np.nan), "NaN"),
    ],
)
def test_too_little_is_an_error(method, audio, cause):
    with pytest.raises(unhiss.UnhissError, match=cause):
        estimate_snr(audio, RATE, method=method)


@every_method
def test_odd_signals_give_finite_figures(method):
    time = np.arange(RATE) / RATE
    tone, clicks = np.sin(2 * np.pi * 440 * time), (np.arange(RATE) % 100 == 0) * 1.0
    bits = np.random.default_rng(0).integers(-1, 2, RATE, dtype=np.int16)
    fading = np.concatenate([tone, signals.white(9 * RATE, 1e-20)])
    for audio in (tone, np.sign(tone), clicks, bits, time, 1e11 * tone, fading, noisy(10, 0.5)):
        estimate = estimate_snr(audio, RATE, method=method)
        assert estimate.low <= estimate.db <= estimate.high
        assert np.isfinite([estimate.speech_dbfs, estimate.noise_dbfs]).all()
        assert estimate.timeline is None or np.isfinite(estimate.timeline).all()


def test_bad_settings():
    with pytest.raises(unhiss.UnhissError, match="did you mean 'wada'"):
        estimate_snr(noisy(), RATE, method="waba")
    with pytest.raises(unhiss.UnhissError, match="8000 Hz or more"):
        estimate_snr(noisy(), 4000, method="vq")


@pytest.mark.parametrize("pole", [0, 0.9, 0.99])
def test_noise_alone(pole):
    estimate = estimate_snr(lfilter([1], [1, -pole], signals.white(4 * RATE)), RATE)
    assert estimate.db < -12
    assert estimate.speech_share < 0.05


def test_clean_speech():
    assert estimate_snr(signals.speech(), RATE).db > 20
    beyond = estimate_snr(noisy(-15), RATE, method="gmm")
    assert beyond.low < -15 < beyond.db


def test_the_timeline_and_the_share_of_speech():
    # Speech for the first 6 s and 12 dB more noise for the last 6 s, after 2 s of silence.
    speech, noise = np.pad(signals.speech(6), (0, 6 * RATE)), signals.white(12 * RATE, 0.005)
    noise[6 * RATE :] *= 4
    estimate = estimate_snr(np.pad(speech + noise, (2 * RATE, 0)), RATE)
    timeline = estimate.timeline
    assert estimate.seconds == 14
    assert estimate.db == pytest.approx(signals.level_db(speech) - signals.level_db(noise), abs=2)
    assert estimate.speech_share == pytest.approx(5.6 / 14, abs=0.1)
    assert timeline.seconds[[0, -1]] == pytest.approx([2.25, 13.75], abs=0.1)
    early, late = timeline.seconds < 7.5, timeline.seconds > 10
    assert np.median(timeline.noise_dbfs[early]) == pytest.approx(-46, abs=3.5)
    assert np.median(timeline.noise_dbfs[late]) == pytest.approx(-34, abs=2)
    assert np.median(timeline.db[early]) > 12 and timeline.db[late].max() < -10


def test_a_long_file_reads_like_a_short_one_in_the_same_memory(tmp_path):
    found = {}
    for seconds in (45, 120):
        unhiss.write(tmp_path / "talk.wav", noisy(seconds=seconds), RATE)
        tracemalloc.start()
        found[seconds] = (
            estimate_snr_file(tmp_path / "talk.wav").db,
            tracemalloc.get_traced_memory()[1],
        )
        tracemalloc.stop()
    assert found[120][0] == pytest.approx(10, abs=1)
    assert found[120][1] < 1.3 * found[45][1]
